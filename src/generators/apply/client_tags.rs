//! The `+genclient` comments of Kubernetes' client-gen, which applyconfiguration-gen heeds too.

use std::collections::BTreeSet;

#[derive(Default)]
pub struct ClientTags {
    /// It is a resource, whose builder starts from a name.
    pub is_resource: bool,
    pub is_cluster_scoped: bool,
    pub has_no_status: bool,
    /// Its verbs leave out both `apply` and `applyStatus`.
    pub is_never_applied: bool,
    /// Those of its `+genclient:method`s.
    pub subresources: BTreeSet<String>,
    /// The types that those methods apply, by their full or short names.
    pub applied_inputs: Vec<String>,
}

impl ClientTags {
    /// `lines` are those of a type's comments.
    pub fn parse<'a>(lines: impl Iterator<Item = &'a str>) -> ClientTags {
        let mut tags = ClientTags::default();
        for tag in lines.filter_map(|line| line.trim_matches(' ').strip_prefix("+genclient")) {
            let (name, value) = tag.split_once('=').unwrap_or((tag, ""));
            let lists = |verb: &str| value.split(',').any(|listed| listed == verb);
            match name {
                "" => tags.is_resource = true,
                ":nonNamespaced" => tags.is_cluster_scoped = true,
                ":noStatus" => tags.has_no_status = true,
                ":readonly" => tags.is_never_applied = true,
                ":skipVerbs" => tags.is_never_applied |= lists("apply") && lists("applyStatus"),
                ":onlyVerbs" => tags.is_never_applied |= !lists("apply") && !lists("applyStatus"),
                ":method" => tags.add_method(value),
                _ => {}
            }
        }
        tags
    }

    /// For example `ApplyScale,verb=apply,subresource=scale,input=Scale`.
    fn add_method(&mut self, arguments: &str) {
        let argument = |name: &str| {
            let mut pairs = arguments.split(',').filter_map(|pair| pair.split_once('='));
            pairs.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim().to_owned())
        };
        self.subresources.extend(argument("subresource"));
        if argument("verb").as_deref() == Some("apply") {
            self.applied_inputs.extend(argument("input"));
        }
    }

    pub fn is_applied(&self) -> bool {
        self.is_resource && !self.is_never_applied
    }
}
