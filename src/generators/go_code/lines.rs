//! Lines of Go, indented as gofmt indents them.

#[derive(Default)]
pub struct Lines {
    text: String,
    depth: usize,
}

impl Lines {
    pub fn line(&mut self, line: &str) {
        for _ in 0..self.depth {
            self.text.push('\t');
        }
        self.text.push_str(line);
        self.text.push('\n');
    }

    /// Starts a block. `head` ends with its `{`.
    pub fn open(&mut self, head: &str) {
        self.line(head);
        self.depth += 1;
    }

    pub fn otherwise(&mut self) {
        self.depth -= 1;
        self.open("} else {");
    }

    pub fn close(&mut self) {
        self.depth -= 1;
        self.line("}");
    }

    /// A block with one statement.
    pub fn block(&mut self, head: &str, statement: &str) {
        self.open(head);
        self.line(statement);
        self.close();
    }

    /// How many blocks are open.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// Gives the text, and starts afresh.
    pub fn take(&mut self) -> String {
        std::mem::take(self).text
    }
}
