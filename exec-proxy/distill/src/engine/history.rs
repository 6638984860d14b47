//! What the earlier lines of one wording held, to tell whether the next one is news.

/// Two, so that a second port, worker or input file is still named.
const ALWAYS_SHOWN: u32 = 2;
/// A value with more variants than this is a name, such as a user or a path, and no longer news.
const MOST_VARIANTS: usize = 8;
/// After this many lines, a number that has taken one or two values is a state, such as an exit code.
const SETTLED: u32 = 12;

#[derive(Default)]
pub(super) struct History {
    times: u32,
    last_counter: f64,
    /// Each value is watched apart, so that a thousand user names do not hide one `state=dead`.
    values: Vec<Variants>,
    quantities: Vec<Quantity>,
}

struct Quantity {
    /// The highest usual value.
    usual: f64,
    variants: Variants,
}

impl History {
    pub fn is_among_first(&mut self) -> bool {
        self.times = self.times.saturating_add(1);
        self.times <= ALWAYS_SHOWN
    }

    pub fn has_new_value(&mut self, values: impl Iterator<Item = u64>) -> bool {
        let mut found = false;
        for (place, value) in values.enumerate() {
            if place == self.values.len() {
                self.values.push(Variants::default());
            }
            found |= self.values[place].add(value);
        }
        found
    }

    /// A counter that goes down is a measurement, or a new task.
    pub fn goes_down(&mut self, counter: f64) -> bool {
        counter < std::mem::replace(&mut self.last_counter, counter)
    }

    /// Whether a number is several times what it has been, or leaves a settled value.
    pub fn has_outlier(&mut self, quantities: impl Iterator<Item = f64>) -> bool {
        let mut found = false;
        for (place, value) in quantities.enumerate() {
            if place == self.quantities.len() {
                self.quantities.push(Quantity {
                    usual: value,
                    variants: Variants::default(),
                });
            }
            let Quantity { usual, variants } = &mut self.quantities[place];
            let is_settled = self.times > SETTLED && variants.count <= 2;
            found |= variants.add(value.to_bits()) && is_settled || value > *usual * 5.0 + 50.0;
            // The bar rises slowly, so that one outlier does not hide the next.
            *usual = usual.max(value.min(*usual * 2.0 + 50.0));
        }
        found
    }
}

#[derive(Default)]
struct Variants {
    hashes: [u32; MOST_VARIANTS],
    count: u8,
}

impl Variants {
    /// Whether the value is new and there was room for it.
    fn add(&mut self, value: u64) -> bool {
        let (hash, count) = ((value ^ (value >> 32)) as u32, usize::from(self.count));
        let is_new = count < MOST_VARIANTS && !self.hashes[..count].contains(&hash);
        if is_new {
            self.hashes[count] = hash;
            self.count += 1;
        }
        is_new
    }
}
