//! The wall time and peak memory of one whole process.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

const MEASURE: &str = "--measure";

pub struct Job {
    folder: PathBuf,
    words: Vec<String>,
    emptied: Option<PathBuf>,
}

#[derive(Clone, Copy)]
pub struct Sample {
    pub milliseconds: f64,
    pub mebibytes: f64,
}

/// A child's peak memory counts its parent's, so a fresh, small copy of this program starts it.
pub fn serve(arguments: &[String]) -> bool {
    let [flag, program, arguments @ ..] = arguments else { return false };
    if flag != MEASURE {
        return false;
    }
    let start = Instant::now();
    let child = Command::new(program).args(arguments).stdout(Stdio::null()).spawn();
    let usage = child.unwrap_or_else(|error| panic!("cannot run {program}: {error}")).wait4().unwrap();
    assert!(usage.status.success(), "{program} failed");
    println!("{} {}", start.elapsed().as_secs_f64() * 1e3, usage.rusage.maxrss as f64 / f64::from(1 << 20));
    true
}

impl Job {
    pub fn new(folder: &Path, program: &str, arguments: impl IntoIterator<Item = impl Into<String>>) -> Job {
        let words = std::iter::once(program.to_owned()).chain(arguments.into_iter().map(Into::into)).collect();
        Job { folder: folder.to_owned(), words, emptied: None }
    }

    /// Removes this folder before each run.
    pub fn emptying(self, folder: PathBuf) -> Job {
        Job { emptied: Some(folder), ..self }
    }

    pub fn run(&self) -> Sample {
        self.emptied
            .iter()
            .filter(|folder| folder.exists())
            .for_each(|folder| std::fs::remove_dir_all(folder).unwrap());
        let output = Command::new(std::env::current_exe().unwrap())
            .arg(MEASURE)
            .args(&self.words)
            .current_dir(&self.folder)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}\n{}", self.words.join(" "), String::from_utf8_lossy(&output.stderr));
        let figures: Vec<f64> =
            String::from_utf8_lossy(&output.stdout).split_whitespace().map(|figure| figure.parse().unwrap()).collect();
        Sample { milliseconds: figures[0], mebibytes: figures[1] }
    }

    pub fn median(&self, runs: usize) -> Sample {
        Sample::median((0..runs).map(|_| self.run()).collect())
    }
}

impl Sample {
    pub fn median(samples: Vec<Sample>) -> Sample {
        let median = |figure: fn(&Sample) -> f64| {
            let mut figures: Vec<f64> = samples.iter().map(figure).collect();
            figures.sort_by(f64::total_cmp);
            figures[figures.len() / 2]
        };
        Sample { milliseconds: median(|sample| sample.milliseconds), mebibytes: median(|sample| sample.mebibytes) }
    }

    pub fn time(self) -> String {
        format!("{:.*} ms", usize::from(self.milliseconds < 100.0), self.milliseconds)
    }

    pub fn memory(self) -> String {
        format!("{:.0} MiB", self.mebibytes)
    }
}
