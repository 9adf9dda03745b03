//! A session with a board: commands reach it in order and once each, and replies come back or not.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use millrace_hdl::command;
use millrace_hdl::shell::ethernet::datagram::{MOST_BYTES, REQUEST_WORDS, Report, Request, SLOTS, Unreadable};

use super::{Error, Transport};
use crate::link::Failure;

/// How long a job may stand still.
pub const PATIENCE: Duration = Duration::from_secs(4);
/// The first and the longest wait before the board is prodded.
const FIRST_WAIT: Duration = Duration::from_millis(2);
const LONGEST_WAIT: Duration = Duration::from_millis(100);

/// The time since the last progress.
struct Watch {
    waited: Duration,
    /// When to prod the board, and the wait that ends then.
    due: Duration,
    wait: Duration,
    /// When the last report came, and the session that it named.
    heard: (Duration, u32),
}

impl Watch {
    const FRESH: Self = Self { waited: Duration::ZERO, due: FIRST_WAIT, wait: FIRST_WAIT, heard: (Duration::ZERO, 0) };
}

/// What is known of a request that was sent.
#[derive(Clone, Copy, Default)]
struct Flight {
    /// Rises with every request sent, repeats included.
    stamp: u64,
    arrived: bool,
}

pub struct Session<T> {
    pub transport: T,
    id: u32,
    /// The sessions that the board had while this one was being opened. Late reports may still name them.
    former: Vec<u32>,
    /// The number of the next request and the position of the next reply, between transfers. Both wrap.
    number: u32,
    position: u32,
    stamp: u64,
    watch: Watch,
}

impl<T: Transport> Session<T> {
    pub fn open(transport: T) -> Result<Self, Failure> {
        // From the system's randomness, because clients with one seed must still differ. No session is 0.
        let id = (RandomState::new().hash_one(()) as u32).max(1);
        let mut session =
            Self { transport, id, former: Vec::new(), number: 0, position: 0, stamp: 0, watch: Watch::FRESH };
        let mut replaces = id;
        loop {
            session.transport.send(&Request { session: id, replaces, number: 0, words: &[] }.encode())?;
            while let Some(report) = session.listen()? {
                if report.session == id {
                    return Ok(session);
                }
                if !session.former.contains(&report.session) {
                    session.former.push(report.session);
                    replaces = report.session;
                    break;
                }
            }
        }
    }

    /// Has the engine work off `stream`, which is whole commands with a reply of `reply_words`, and gives
    /// the words of it that arrived.
    pub fn transfer(&mut self, stream: &[u64], reply_words: usize) -> Result<Vec<Option<u64>>, Failure> {
        let pieces: Vec<_> = stream.chunks(REQUEST_WORDS).collect();
        let (mut flights, mut reply) = (Vec::<Flight>::new(), vec![None; reply_words]);
        let mut taken = 0;
        self.watch = Watch::FRESH;
        loop {
            for (index, piece) in pieces.iter().enumerate().take(taken + SLOTS).skip(flights.len()) {
                flights.push(self.send(index, piece)?);
            }
            let Some(report) = self.listen()? else {
                if let Some(index) = (taken..flights.len()).find(|&index| !flights[index].arrived) {
                    flights[index] = self.send(index, pieces[index])?;
                }
                // This gets through where long packets do not, which tells such a network from a dead board.
                self.send(taken, &[])?;
                continue;
            };
            if !self.owns(&report)? {
                continue;
            }
            // A report from before this transfer wraps to a place far beyond it.
            let now_taken = report.taken.wrapping_sub(self.number) as usize;
            let start = report.position.wrapping_sub(self.position) as usize;
            let end = start + report.words.len();
            if now_taken > flights.len() {
                continue;
            }

            let mut progress = now_taken > taken;
            for (place, &word) in reply.get_mut(start..end).into_iter().flatten().zip(&report.words) {
                progress |= place.replace(word).is_none();
            }
            if progress {
                self.watch = Watch::FRESH;
            }
            if report.done && now_taken == pieces.len() {
                if end != reply_words {
                    return Err(command::Error::ReplyLength { expected: reply_words, actual: end }.into());
                }
                (self.number, self.position) = (report.taken, self.position.wrapping_add(end as u32));
                return Ok(reply);
            }

            // A request is taken for lost when one that was sent after it has arrived.
            let mut newest = 0;
            for (index, flight) in flights.iter_mut().enumerate().take(now_taken + SLOTS).skip(taken) {
                let slot = self.number.wrapping_add(index as u32) % SLOTS as u32;
                if index < now_taken || report.held >> slot & 1 != 0 {
                    (flight.arrived, newest) = (true, newest.max(flight.stamp));
                }
            }
            taken = taken.max(now_taken);
            for (index, flight) in flights.iter_mut().enumerate().skip(taken) {
                if !flight.arrived && flight.stamp < newest {
                    *flight = self.send(index, pieces[index])?;
                }
            }
        }
    }

    /// Whether `report` is of this session, unless it shows that the session is of no more use.
    fn owns(&self, report: &Report) -> Result<bool, Error> {
        match report.session {
            session if self.former.contains(&session) => Ok(false),
            0 => Err(Error::Restarted),
            session if session != self.id => Err(Error::TakenOver),
            _ if report.fault => Err(Error::Fault),
            _ => Ok(true),
        }
    }

    /// Sends the request at `index` in this transfer.
    fn send(&mut self, index: usize, words: &[u64]) -> Result<Flight, Failure> {
        let number = self.number.wrapping_add(index as u32);
        self.transport.send(&Request { session: self.id, replaces: self.id, number, words }.encode())?;
        self.stamp += 1;
        Ok(Flight { stamp: self.stamp, arrived: false })
    }

    /// The next report, or none when it is time to prod the board.
    fn listen(&mut self) -> Result<Option<Report>, Failure> {
        let Self { transport, watch, .. } = self;
        let mut buffer = [0; MOST_BYTES];
        while watch.waited < watch.due {
            let start = transport.now();
            let length = transport.receive(&mut buffer, watch.wait)?;
            // Time in which this process was suspended is not the board's fault.
            watch.waited += (transport.now() - start).min(watch.wait);
            match length.map(|length| Report::decode(&buffer[..length])) {
                Some(Ok(report)) => {
                    watch.heard = (watch.waited, report.session);
                    return Ok(Some(report));
                }
                Some(Err(Unreadable::Version(version))) => return Err(Error::Version(version).into()),
                Some(Err(Unreadable::Noise)) | None => {}
            }
        }
        if watch.waited >= PATIENCE {
            return Err(Box::new(match watch.heard {
                (last, _) if last < PATIENCE / 2 => Error::Silent,
                (_, 0) => Error::Restarted,
                _ => Error::Stuck,
            }));
        }
        watch.wait = (2 * watch.wait).min(LONGEST_WAIT);
        watch.due = watch.waited + watch.wait;
        Ok(None)
    }
}
