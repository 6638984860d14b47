//! Which calls a report covers.

use std::path::Path;

use crate::blocks::{Block, Figures};

/// All given conditions must hold.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Filter {
    pub agent: Option<String>,
    pub session: Option<String>,
    /// A project's root, or the last part of it.
    pub project: Option<String>,
    pub tool: Option<String>,
    pub since_ms: Option<i64>,
    pub failed_only: bool,
}

impl Filter {
    /// The test for one block's calls. Names are compared once per block, not once per call.
    pub(crate) fn for_block(&self, block: &Block) -> impl Fn(&Figures) -> bool + use<> {
        let accepted = |wanted: &Option<String>, matches: fn(&str, &str) -> bool| {
            let wanted = wanted.as_ref()?;
            Some(
                block
                    .names
                    .iter()
                    .map(|name| matches(name, wanted))
                    .collect::<Vec<_>>(),
            )
        };
        let agent = accepted(&self.agent, str::eq_ignore_ascii_case);
        let tool = accepted(&self.tool, str::eq_ignore_ascii_case);
        let session = accepted(&self.session, |name, wanted| name == wanted);
        let project = accepted(&self.project, |name, wanted| {
            Path::new(name).ends_with(wanted)
        });
        let (since_ms, failed_only) = (self.since_ms.unwrap_or(i64::MIN), self.failed_only);
        move |call| {
            let passes = |accepted: &Option<Vec<bool>>, name: u16| {
                accepted
                    .as_ref()
                    .is_none_or(|accepted| accepted[usize::from(name)])
            };
            call.time_ms >= since_ms
                && (!failed_only || call.has(Figures::FAILED))
                && passes(&agent, call.agent)
                && passes(&tool, call.tool)
                && passes(&session, call.session)
                && passes(&project, call.project)
        }
    }
}
