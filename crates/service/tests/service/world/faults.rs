//! Making the store fail, and seeing what it was asked.

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicUsize, Ordering},
};

use service::Service;
use store::{Store, Table};
use testkit::{Call, Fault, Faulty, Gate, Kind};

use super::World;

impl World {
    /// Strikes the next such call, and no other.
    pub fn once(&self, kind: Kind, table: Table, fault: Fault) {
        let has_struck = AtomicBool::new(false);
        self.temp.faults.set(move |call| {
            let is_due = call.kind == kind && call.table == table;
            if is_due && !has_struck.swap(true, Ordering::SeqCst) {
                fault.clone()
            } else {
                Fault::None
            }
        });
    }

    /// Drops `work` while it waits for the reply to such a call, as a client that hangs up would.
    pub async fn hang_up_at(&self, kind: Kind, table: Table, work: impl Future) {
        let gate = Gate::new();
        self.once(kind, table, Fault::HoldReply(gate.clone()));
        tokio::select! {
            _ = work => panic!("it made no such call"),
            () = gate.reached() => {}
        }
        gate.open();
        self.service.finish_writes().await;
    }

    /// Fails every such call until [`Self::heal`].
    pub fn fail(&self, kind: Kind, table: Table) {
        self.temp.faults.set(move |call| {
            if call.kind == kind && call.table == table { Fault::Fail } else { Fault::None }
        });
    }

    pub fn heal(&self) {
        self.temp.faults.clear();
    }

    /// An instance that dies at its write number `last`, counted from 0: from then on every call
    /// fails. The flag says whether it got so far.
    pub fn doomed_instance(&self, last: usize) -> (Service, Arc<AtomicBool>) {
        let (faults, is_dead) =
            (Faulty::new(self.temp.engine.clone()), Arc::<AtomicBool>::default());
        let (writes, died) = (AtomicUsize::new(0), is_dead.clone());
        faults.set(move |call| {
            let is_write = matches!(call.kind, Kind::Write | Kind::WriteIf);
            if is_write && writes.fetch_add(1, Ordering::SeqCst) == last {
                died.store(true, Ordering::SeqCst);
            }
            if died.load(Ordering::SeqCst) { Fault::Fail } else { Fault::None }
        });
        (self.instance_on(Store::new(faults), self.random()), is_dead)
    }

    /// The store calls since this was last asked.
    pub async fn take_calls(&self) -> Vec<Call> {
        self.service.finish_writes().await;
        self.temp.faults.take_calls()
    }
}
