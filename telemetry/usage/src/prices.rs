//! What a request costs at API prices.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::Tokens;
use crate::digest::Digest;
use crate::totals::NANODOLLARS_PER_DOLLAR;

/// Written by `prices/regenerate.py`. Kept as text: it costs nothing until a request is priced.
const BUNDLED_JSON: &str = include_str!("../prices/prices.json");

static BUNDLED: LazyLock<BTreeMap<&str, Price>> =
    LazyLock::new(|| serde_json::from_str(BUNDLED_JSON).expect("the bundled price table is valid"));

/// A price or multiplier: finite and not negative.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Amount(f64);

impl TryFrom<f64> for Amount {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        if (0.0..=1e6).contains(&value) {
            Ok(Self(value))
        } else {
            Err(format!(
                "{value} is not a price: expected a number from 0 to 1000000"
            ))
        }
    }
}

/// US dollars per million tokens. Missing cache prices follow Anthropic's multiples of `input`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    input: Amount,
    output: Amount,
    cache_read: Option<Amount>,
    cache_write: Option<Amount>,
    cache_write_1h: Option<Amount>,
    /// What fast mode multiplies the cost by.
    fast: Option<Amount>,
    /// Prices for the whole request, by the prompt size above which they apply.
    long_context: Option<LongContext>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct LongContext {
    above: u64,
    price: Box<Price>,
}

impl Price {
    /// `hour_cache` is the part of the cache writes that lives for an hour.
    pub(crate) fn nanodollars(&self, tokens: Tokens, hour_cache: u64, fast: bool) -> u64 {
        let mut tier = self;
        while let Some(long) = tier
            .long_context
            .as_ref()
            .filter(|long| tokens.prompt() > long.above)
        {
            tier = &long.price;
        }
        let or_times_input =
            |rate: Option<Amount>, multiple| rate.map_or(tier.input.0 * multiple, |rate| rate.0);
        let microdollars = tokens.input as f64 * tier.input.0
            + tokens.output as f64 * tier.output.0
            + tokens.cache_read as f64 * or_times_input(tier.cache_read, 0.1)
            + tokens.cache_creation.saturating_sub(hour_cache) as f64
                * or_times_input(tier.cache_write, 1.25)
            + hour_cache as f64 * or_times_input(tier.cache_write_1h, 2.0);
        let multiplier = tier
            .fast
            .or(self.fast)
            .filter(|_| fast)
            .map_or(1.0, |fast| fast.0);
        (microdollars * multiplier * (NANODOLLARS_PER_DOLLAR / 1e6)).round() as u64
    }
}

/// The bundled table under the user's overrides.
#[derive(Clone, Debug, Default)]
pub(crate) struct Prices(pub BTreeMap<String, Price>);

impl Prices {
    /// Only the same model matches, however a gateway spells it. A similar name is not a price.
    pub fn of(&self, model: &str) -> Option<&Price> {
        let plain = plain_name(model);
        let names = [model, plain.as_str()];
        let overridden = names.iter().find_map(|name| self.0.get(*name));
        overridden.or_else(|| names.iter().find_map(|name| BUNDLED.get(*name)))
    }

    pub fn digest(&self) -> Digest {
        Digest::of(BUNDLED_JSON).and(serde_json::to_vec(&self.0).unwrap_or_default())
    }
}

/// Removes what Bedrock, Vertex and gateways put around a model's name.
fn plain_name(model: &str) -> String {
    let name = model
        .rsplit('/')
        .next()
        .unwrap_or(model)
        .to_ascii_lowercase()
        .replace('@', "-");
    let name = name
        .split_once("anthropic.")
        .map_or(name.as_str(), |(_, rest)| rest);
    let name = ["[1m]", ":0", "-v1", "-v2"]
        .iter()
        .fold(name, |name, suffix| {
            name.strip_suffix(suffix)
                .filter(|_| name.starts_with("claude"))
                .unwrap_or(name)
        });
    if name.starts_with("claude") {
        name.replace('.', "-")
    } else {
        name.to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dollars(
        model: &str,
        [input, output, cache_creation, cache_read]: [u64; 4],
        hour: u64,
        fast: bool,
    ) -> f64 {
        let tokens = Tokens {
            input,
            output,
            cache_creation,
            cache_read,
        };
        Prices::default()
            .of(model)
            .unwrap()
            .nanodollars(tokens, hour, fast) as f64
            / 1e9
    }

    #[test]
    fn cache_writes_are_priced_by_lifetime() {
        assert_eq!(
            dollars("claude-sonnet-4-6", [0, 0, 1_000_000, 0], 0, false),
            3.75
        );
        assert_eq!(
            dollars("claude-sonnet-4-6", [0, 0, 1_000_000, 0], 1_000_000, false),
            6.0
        );
    }

    #[test]
    fn a_long_prompt_reprices_the_whole_request() {
        assert_eq!(
            dollars("claude-sonnet-4-5", [150_000, 1000, 0, 150_000], 0, false),
            1.0125
        );
        assert_eq!(
            dollars("claude-sonnet-4-5", [200_000, 0, 0, 0], 0, false),
            0.6
        );
        assert_eq!(
            dollars("claude-sonnet-4-6", [300_000, 0, 0, 0], 0, false),
            0.9
        );
        assert_eq!(dollars("gpt-5.4", [300_000, 0, 0, 0], 0, false), 1.5);
        assert_eq!(
            dollars("gemini-2.5-pro", [300_000, 0, 0, 0], 0, false),
            0.75
        );
    }

    #[test]
    fn fast_mode_multiplies() {
        for (model, multiple) in [
            ("claude-opus-4-6", 6.0),
            ("claude-opus-4-8", 2.0),
            ("gpt-5.5", 2.5),
        ] {
            assert_eq!(
                dollars(model, [100_000, 0, 0, 0], 0, true),
                0.5 * multiple,
                "{model}"
            );
        }
    }

    #[test]
    fn gateway_spellings_match_and_near_names_do_not() {
        let prices = Prices::default();
        let sonnet = prices.of("claude-sonnet-4-5-20250929");
        assert!(sonnet.is_some());
        for name in [
            "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
            "claude-sonnet-4-5@20250929",
            "anthropic/claude-sonnet-4.5",
            "claude-sonnet-4-5[1m]",
        ] {
            assert_eq!(prices.of(name), sonnet, "{name}");
        }
        for name in ["claude-sonnet-4-55", "claude-sonnet", "gpt-5-imaginary", ""] {
            assert_eq!(prices.of(name), None, "{name}");
        }
    }

    #[test]
    fn a_negative_price_is_refused() {
        let error = serde_json::from_str::<Price>(r#"{"input": -1, "output": 2}"#).unwrap_err();
        assert!(error.to_string().contains("-1 is not a price"), "{error}");
    }
}
