//! A reading that may hang, taken on a thread of its own.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use crate::worker::spawn_thread;

pub struct Sensor<T> {
    requests: Sender<()>,
    answers: Receiver<T>,
    /// When the request that is still unanswered was made.
    asked: Option<Instant>,
    last: Option<T>,
    gone: bool,
}

pub enum Answer<'a, T> {
    Fresh(&'a T),
    /// The last answer of a sensor that has stopped answering.
    Stale(&'a T),
    Missing,
}

impl<T: Send + 'static> Sensor<T> {
    /// `open` gives the function that reads, or `None` where there is no such hardware.
    pub fn spawn<R: FnMut() -> T>(
        name: &str,
        open: impl FnOnce() -> Option<R> + Send + 'static,
    ) -> Self {
        let (requests, asked) = mpsc::channel();
        let (answer, answers) = mpsc::channel();
        spawn_thread(name, move || {
            let Some(mut read) = open() else { return };
            while asked.recv().is_ok() && answer.send(read()).is_ok() {}
        });
        Self {
            requests,
            answers,
            asked: None,
            last: None,
            gone: false,
        }
    }

    /// Asks for a reading, unless the sensor is still busy with the last one.
    pub fn ask(&mut self) {
        self.receive(Instant::now());
        if self.asked.is_none() && !self.gone {
            self.asked = Some(Instant::now());
            let _ = self.requests.send(());
        }
    }

    /// Waits until `deadline` at most. An earlier answer stands in for `grace` after the request.
    pub fn answer(&mut self, deadline: Instant, grace: Duration) -> Answer<'_, T> {
        self.receive(deadline);
        let overdue = self.gone || self.asked.is_some_and(|asked| asked.elapsed() >= grace);
        match &self.last {
            Some(last) if overdue => Answer::Stale(last),
            Some(last) => Answer::Fresh(last),
            None => Answer::Missing,
        }
    }

    fn receive(&mut self, deadline: Instant) {
        if self.asked.is_none() || self.gone {
            return;
        }
        match self
            .answers
            .recv_timeout(deadline.saturating_duration_since(Instant::now()))
        {
            Ok(answer) => (self.last, self.asked) = (Some(answer), None),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => self.gone = true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LONG: Duration = Duration::from_secs(600);

    #[test]
    fn a_hung_sensor_goes_stale_and_recovers() {
        let (feed, values) = mpsc::channel();
        let mut sensor = Sensor::spawn("test", || Some(move || values.recv().unwrap_or(0)));
        feed.send(1).unwrap();
        sensor.ask();
        assert!(matches!(
            sensor.answer(Instant::now() + LONG, LONG),
            Answer::Fresh(1)
        ));

        sensor.ask();
        assert!(matches!(
            sensor.answer(Instant::now(), LONG),
            Answer::Fresh(1)
        ));
        assert!(matches!(
            sensor.answer(Instant::now(), Duration::ZERO),
            Answer::Stale(1)
        ));

        feed.send(2).unwrap();
        assert!(matches!(
            sensor.answer(Instant::now() + LONG, Duration::ZERO),
            Answer::Fresh(2)
        ));
    }

    #[test]
    fn absent_hardware_is_missing() {
        let mut sensor = Sensor::spawn("test", || None::<fn() -> u8>);
        sensor.ask();
        assert!(matches!(
            sensor.answer(Instant::now() + LONG, LONG),
            Answer::Missing
        ));
    }
}
