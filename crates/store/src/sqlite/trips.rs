//! Carries requests to another thread, and their answers back, many at a time.
//!
//! Waking a thread costs more than a small read or write does, and so does being woken by one.

use std::{collections::VecDeque, future::Future, sync::Arc};

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use super::unavailable;
use crate::Result;

/// With this many requests waiting, a courier does not wait for more.
const WORTH_A_TRIP: usize = 16;

/// What is done at the far end.
pub trait Errand: Send + Sync + 'static {
    type Request: Send;
    type Answer: Send + Clone;

    /// Trips that may be under way at once.
    const COURIERS: usize;
    /// A trip takes no more requests once they weigh this much, which bounds each caller's wait.
    const LOAD: usize;

    fn weight(request: &Self::Request) -> usize;

    /// An answer for each request, in their order.
    fn run(
        &self,
        requests: Vec<Self::Request>,
    ) -> impl Future<Output = Result<Vec<Result<Self::Answer>>>> + Send;
}

type Reply<E> = oneshot::Sender<Result<<E as Errand>::Answer>>;

pub struct Trips<E: Errand> {
    pub errand: E,
    waiting: Mutex<VecDeque<(E::Request, Reply<E>)>>,
    couriers: Arc<Semaphore>,
}

impl<E: Errand> Trips<E> {
    pub fn new(errand: E) -> Arc<Self> {
        let couriers = Arc::new(Semaphore::new(E::COURIERS));
        Arc::new(Self { errand, waiting: Mutex::default(), couriers })
    }

    pub async fn ask(self: &Arc<Self>, request: E::Request) -> Result<E::Answer> {
        let (reply, answer) = oneshot::channel();
        {
            let mut waiting = self.waiting.lock();
            waiting.push_back((request, reply));
            let is_idle = self.couriers.available_permits() == E::COURIERS;
            if (is_idle || waiting.len().is_multiple_of(E::LOAD))
                && let Ok(post) = self.couriers.clone().try_acquire_owned()
            {
                tokio::spawn(self.clone().carry(post));
            }
        }
        answer.await.map_err(unavailable)?
    }

    async fn carry(self: Arc<Self>, post: OwnedSemaphorePermit) {
        let last_trip = loop {
            // Whoever is ready to run gets to ask first, unless enough are waiting: then the far
            // end has work, and waits for the disk, while they run.
            if self.waiting.lock().len() < WORTH_A_TRIP {
                tokio::task::yield_now().await;
            }
            let (requests, replies) = self.load();
            let answers =
                if requests.is_empty() { Ok(Vec::new()) } else { self.errand.run(requests).await };
            let answers = answers.unwrap_or_else(|error| vec![Err(error); replies.len()]);
            let trip = replies.into_iter().zip(answers);
            let waiting = self.waiting.lock();
            if waiting.is_empty() {
                // Under the lock, so that no request can arrive and count on this courier.
                drop(post);
                break trip;
            }
            drop(waiting);
            deliver::<E>(trip);
        };
        // First, so that a caller who then drops the store does close the database.
        drop(self);
        deliver::<E>(last_trip);
    }

    fn load(&self) -> (Vec<E::Request>, Vec<Reply<E>>) {
        let (mut requests, mut replies, mut load) = (Vec::new(), Vec::new(), 0);
        let mut waiting = self.waiting.lock();
        while load < E::LOAD
            && let Some((request, reply)) = waiting.pop_front()
        {
            // A caller that has given up has been told so; its write must not land long after.
            if !reply.is_closed() {
                load += E::weight(&request);
                requests.push(request);
                replies.push(reply);
            }
        }
        (requests, replies)
    }
}

fn deliver<E: Errand>(trip: impl Iterator<Item = (Reply<E>, Result<E::Answer>)>) {
    for (reply, answer) in trip {
        let _ = reply.send(answer);
    }
}
