//! Draws paths as a tree.

use std::collections::BTreeMap;

/// Lines of text, each filed under a path.
#[derive(Default)]
pub(super) struct TextTree {
    lines: Vec<String>,
    children: BTreeMap<String, TextTree>,
}

impl TextTree {
    pub(super) fn insert(&mut self, path: impl IntoIterator<Item = String>, line: String) {
        let node = path.into_iter().fold(self, |node, step| node.children.entry(step).or_default());
        node.lines.push(line);
    }

    /// Only forks get a line of their own, which `label` makes from their path.
    pub(super) fn draw(&self, label: impl Fn(&[&str]) -> String) -> Vec<String> {
        self.draw_at(&mut Vec::new(), &label)
    }

    fn draw_at<'a>(
        &'a self,
        path: &mut Vec<&'a str>,
        label: &impl Fn(&[&str]) -> String,
    ) -> Vec<String> {
        let (head, more) = self.lines.split_at(self.lines.len().min(1));
        let mut branches: Vec<Vec<String>> = more.iter().map(|line| vec![line.clone()]).collect();
        for (step, child) in &self.children {
            path.push(step);
            branches.push(child.draw_at(path, label));
            path.pop();
        }
        if head.is_empty() && branches.len() <= 1 {
            return branches.pop().unwrap_or_default();
        }
        let mut lines = vec![head.first().cloned().unwrap_or_else(|| label(path))];
        let count = branches.len();
        for (index, branch) in branches.into_iter().enumerate() {
            let (first, rest) =
                if index + 1 < count { ("├─ ", "│  ") } else { ("└─ ", "   ") };
            let stems = std::iter::once(first).chain(std::iter::repeat(rest));
            lines.extend(stems.zip(branch).map(|(stem, line)| format!("{stem}{line}")));
        }
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_forks_and_entries_get_a_line() {
        let mut tree = TextTree::default();
        for path in ["a/b/c/1", "a/b/c/2", "a/d/e", "a/d/e/f"] {
            tree.insert(path.split('/').map(str::to_owned), format!("{path}!"));
        }
        let expected =
            ["a", "├─ a/b/c", "│  ├─ a/b/c/1!", "│  └─ a/b/c/2!", "└─ a/d/e!", "   └─ a/d/e/f!"];
        assert_eq!(tree.draw(|path| path.join("/")), expected);
        assert!(TextTree::default().draw(|path| path.join("/")).is_empty());
    }
}
