//! A JSON settings file, edited in place: order, comments, indentation and line endings stay.
//!
//! A path is a list of keys, in which an array's element is named by its index.

use std::collections::HashSet;
use std::ops::Range;

use anyhow::{Context, Result, anyhow, bail};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

const BOM: &str = "\u{feff}";

pub struct Document {
    bom: &'static str,
    root: CstRootNode,
    /// The paths of the objects and arrays that edits had to make.
    pub(super) created: Vec<Vec<String>>,
}

impl Document {
    /// Accepts JSON with comments. A blank file is an empty object.
    pub(super) fn parse(text: &str) -> Result<Self> {
        let options = ParseOptions {
            allow_comments: true,
            allow_loose_object_property_names: false,
            allow_trailing_commas: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        };
        let (bom, json) = text
            .strip_prefix(BOM)
            .map_or(("", text), |json| (BOM, json));
        let root = CstRootNode::parse(json, &options).map_err(|error| {
            anyhow!(
                "line {}, column {}: {}",
                error.line_display(),
                error.column_display(),
                error.kind()
            )
        })?;
        let object = root
            .object_value_or_create()
            .context("it holds no JSON object")?;
        check_keys(&object)?;
        Ok(Self {
            bom,
            root,
            created: Vec::new(),
        })
    }

    pub(super) fn text(&self) -> String {
        format!("{}{}", self.bom, self.root)
    }

    pub fn value(&self) -> Value {
        self.root.to_serde_value().unwrap_or_default()
    }

    /// Sets a key of an object that exists. An equal value keeps its spelling.
    pub fn set(&mut self, path: &[&str], value: &Value) -> Result<()> {
        let (key, parent) = path.split_last().context("an empty path")?;
        let object = self
            .node(parent)
            .and_then(|node| node.as_object())
            .with_context(|| not_a("an object", parent))?;
        match object.get(key) {
            Some(property)
                if property
                    .value()
                    .and_then(|node| node.to_serde_value())
                    .as_ref()
                    == Some(value) => {}
            Some(property) => property.set_value(input_of(value)),
            None => drop(object.append(key, input_of(value))),
        }
        Ok(())
    }

    /// Appends to an array, which is made if need be, like the objects above it.
    pub fn push(&mut self, path: &[&str], value: &Value) -> Result<()> {
        for depth in (1..=path.len())
            .filter(|&depth| self.node(&path[..depth]).is_none())
            .collect::<Vec<_>>()
        {
            let empty = if depth == path.len() {
                Value::Array(Vec::new())
            } else {
                Value::Object(Default::default())
            };
            self.set(&path[..depth], &empty)?;
            self.created
                .push(path[..depth].iter().map(|&key| key.to_owned()).collect());
        }
        let array = self
            .node(path)
            .and_then(|node| node.as_array())
            .with_context(|| not_a("a list", path))?;
        array.append(input_of(value));
        Ok(())
    }

    /// Cuts the text itself, because the library's removal takes the comments beside a node too.
    pub fn remove(&mut self, path: &[&str]) -> Result<()> {
        let Some(value) = self.node(path) else {
            return Ok(());
        };
        let property = value.parent().and_then(|parent| parent.as_object_prop());
        let member = property.map_or(value, CstNode::from);
        let is_blank = |node: &CstNode| node.is_whitespace() || node.is_newline();
        let mut cuts = vec![member.clone()];
        cuts.extend(
            member
                .next_siblings()
                .find(CstNode::is_comma)
                .or_else(|| member.previous_siblings().find(CstNode::is_comma)),
        );
        // The line break that ends a `//` comment must stay, unless another follows.
        let follows_comment = member
            .previous_siblings()
            .find(|node| !is_blank(node))
            .is_some_and(|node| node.is_comment());
        if !follows_comment
            || member
                .next_siblings()
                .find(|node| !node.is_comma())
                .is_some_and(|node| node.is_newline())
        {
            cuts.extend(member.previous_siblings().take_while(is_blank));
        }
        let mut ranges: Vec<_> = cuts.iter().map(range_of).collect();
        ranges.sort_by_key(|range| std::cmp::Reverse(range.start));
        let mut text = self.root.to_string();
        ranges
            .into_iter()
            .for_each(|range| text.replace_range(range, ""));
        self.root = Self::parse(&text)?.root;
        Ok(())
    }

    /// Whether `path` is an object or array with nothing in it, not even a comment.
    pub fn is_empty(&self, path: &[&str]) -> bool {
        self.node(path).is_some_and(|node| {
            ["{}", "[]"].contains(&&*node.to_string().split_whitespace().collect::<String>())
        })
    }

    fn node(&self, path: &[&str]) -> Option<CstNode> {
        path.iter()
            .try_fold(self.root.value()?, |node, key| match node.as_array() {
                Some(array) => array.elements().into_iter().nth(key.parse().ok()?),
                None => node.as_object()?.get(key)?.value(),
            })
    }
}

fn range_of(node: &CstNode) -> Range<usize> {
    let levels = [node.clone()]
        .into_iter()
        .chain(node.ancestors().map(CstNode::Container));
    let start = levels
        .flat_map(|level| level.previous_siblings().collect::<Vec<_>>())
        .map(|earlier| earlier.to_string().len())
        .sum();
    start..start + node.to_string().len()
}

fn not_a(kind: &str, path: &[&str]) -> String {
    format!("`{}` is not {kind}", path.join("."))
}

/// The agent reads the last of two equal keys, and an edit would find the first.
fn check_keys(object: &CstObject) -> Result<()> {
    let mut seen = HashSet::new();
    for property in object.properties() {
        let name = property.decoded_name().unwrap_or_default();
        if let Some(inner) = property.object_value() {
            check_keys(&inner)?;
        }
        // Repeating "//" is how people write comments in plain JSON.
        if !name.starts_with(['/', '#', '_']) && !seen.insert(name.clone()) {
            bail!("the key {name:?} appears twice in one object");
        }
    }
    Ok(())
}

fn input_of(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input_of).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields
                .iter()
                .map(|(key, value)| (key.clone(), input_of(value)))
                .collect(),
        ),
    }
}
