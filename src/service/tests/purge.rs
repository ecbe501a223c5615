//! A purge when storage fails, and when others act at the worst moment.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use jiff::tz::TimeZone;

use super::faults::{assert_each_once, files_in};
use super::{Workplace, import_options, note, take_in};
use crate::index::{Facet, Segment};
use crate::maintain::purge::{Keep, Policy, Rule};
use crate::maintain::{CompactOptions, Goal};
use crate::model::{Notice, Notices, Progress, Stage};
use crate::schema::WordField;
use crate::service::{Caller, NewHold, Purged, Service, ServiceError, Site, Switching};
use crate::storage::{FailingStorage, Failure};

const NOTES: usize = 2;
const AT_ONCE: CompactOptions =
    CompactOptions { grace: Duration::ZERO, is_thrifty: false, drops_previous: true };

/// Two imports, each with a note of ada's and a message of ben's from the same month.
fn with_mail() -> Workplace {
    let workplace = Workplace::new();
    for number in 0..NOTES {
        workplace.write(&format!("{number}/ada/1.eml"), note(number));
        let doomed = note(number).replace("note", "quokka").replace("a@", "quokka@");
        workplace.write(&format!("{number}/ben/1.eml"), doomed);
        let input = workplace.location(number.to_string());
        take_in(&workplace.site(), input, &import_options(1 << 20)).unwrap();
    }
    workplace
}

fn policy() -> Policy {
    let rules = vec![Rule { who: "ben".into(), keep: Keep::For { months: 0, days: 0 } }];
    Policy { rules, zone: TimeZone::UTC, trusts_dates: false, allows_unknown_custodians: false }
}

fn code(site: &Site) -> String {
    let service = Service::open(site).unwrap();
    service.plan_purge(&Caller::operator(), &policy(), &Notices::default()).unwrap().code
}

fn purge(site: &Site, code: &str, progress: &dyn Progress) -> Result<Purged, ServiceError> {
    let (service, caller) = (Service::open(site)?, Caller::operator());
    let plan = service.plan_purge(&caller, &policy(), progress)?;
    service.purge(&caller, &policy(), &plan, code, Duration::ZERO, progress)
}

fn verified(site: &Site) -> usize {
    let verification = Service::open(site).unwrap().verify(None, &Notices::default()).unwrap();
    assert_eq!(verification.faults, 0);
    verification.intact as usize
}

/// Acts once, when the purge has its plan and starts to write.
struct Meanwhile<F>(Mutex<Option<F>>);

impl<F: FnOnce() + Send> Progress for Meanwhile<F> {
    fn begin(&self, stage: Stage) {
        if let Some(act) = self.0.lock().unwrap().take_if(|_| stage == Stage::Purging) {
            act();
        }
    }
    fn expect(&self, _: u64) {}
    fn advance(&self, _: u64) {}
    fn notice(&self, _: Notice) {}
}

fn purge_while(site: &Site, act: impl FnOnce(Service) + Send) -> Result<Purged, ServiceError> {
    let meanwhile = Meanwhile(Mutex::new(Some(|| act(Service::open(site).unwrap()))));
    purge(site, &code(site), &meanwhile)
}

fn hold(service: &Service, query: &str) {
    let hold = NewHold { name: "Matter".into(), query: query.into(), ..NewHold::default() };
    service.place_hold(&Caller::operator(), &hold).unwrap();
}

#[test]
fn a_failure_at_any_step_removes_all_or_nothing() {
    let (workplace, counter) = (with_mail(), Arc::new(FailingStorage::new(Failure::Never)));
    let (code, quiet) = (code(&workplace.site()), &Notices::default());
    purge(&workplace.site_on(counter.clone()), &code, quiet).unwrap();
    let mut outcomes = std::collections::BTreeSet::new();
    for step in 0..counter.operations() {
        for failure in [Failure::From(step), Failure::After(step)] {
            let workplace = with_mail();
            let failing = workplace.site_on(Arc::new(FailingStorage::new(failure)));
            let has_failed = purge(&failing, &code, quiet).is_err();
            outcomes.insert((has_failed, verified(&workplace.site())));
            let erasure = purge(&workplace.site(), &code, quiet).unwrap().erasure;
            assert_eq!((erasure.waiting_files, verified(&workplace.site())), (0, NOTES));
            assert_each_once(&workplace.site(), NOTES);
        }
    }
    assert_eq!(outcomes, [(false, NOTES), (true, NOTES), (true, 2 * NOTES)].into());
}

#[test]
fn a_hold_or_a_pin_that_comes_meanwhile_wins_and_nothing_is_left_behind() {
    let acts: [fn(Service); 2] = [
        |service| hold(&service, "quokka1"),
        |service| assert!(service.archive.pin("export", "test").is_ok()),
    ];
    for act in acts {
        let workplace = with_mail();
        let files = || ["shards", "ids", "segments"].map(|it| files_in(&workplace, it).len());
        let before = files();
        let refusal = purge_while(&workplace.site(), act).unwrap_err().to_string();
        assert!(refusal.starts_with("nothing was removed"), "{refusal}");
        assert_eq!((files(), verified(&workplace.site())), (before, 2 * NOTES));
    }
}

#[test]
fn other_work_that_comes_meanwhile_does_not_stop_it() {
    fn reindex(service: &Service, switching: Switching) {
        service.reindex(&Goal::default(), switching, &Notices::default()).unwrap();
    }
    let acts: [fn(Service); 5] = [
        |service| hold(&service, "note1"),
        |service| assert!(service.compact(AT_ONCE, &Notices::default()).is_ok()),
        |service| reindex(&service, Switching::IfWhole),
        |service| reindex(&service, Switching::No),
        |service| assert!(crate::maintain::begin(&service.archive, &Goal::default()).is_ok()),
    ];
    for act in acts {
        let workplace = with_mail();
        let site = &workplace.site();
        assert_eq!(purge_while(site, act).unwrap().summary.removed, NOTES as u64);
        assert_eq!(verified(site), NOTES);
        reindex(&Service::open(site).unwrap(), Switching::IfWhole);
        assert_each_once(site, NOTES);
    }
}

#[test]
fn mail_that_arrives_meanwhile_was_not_confirmed_and_stays() {
    let workplace = with_mail();
    workplace.write("late/ben/1.eml", note(7));
    let site = &workplace.site();
    let arrive = |service| {
        take_in(site, workplace.location("late"), &import_options(1 << 20)).unwrap();
        hold(&service, "nothing");
    };
    assert_eq!(purge_while(site, arrive).unwrap().summary.removed, NOTES as u64);
    assert_eq!(verified(site), NOTES + 1);
}

#[test]
fn a_pinned_version_stays_readable_and_its_messages_stay() {
    let (workplace, quiet) = (with_mail(), &Notices::default());
    let site = &workplace.site();
    let service = Service::open(site).unwrap();
    let archive = &service.archive;
    let pinned = archive.catalog_at(archive.pin("export", "test").unwrap()).unwrap();
    let plan = || service.plan_purge(&Caller::operator(), &policy(), quiet).unwrap();
    assert_eq!((plan().remove, plan().kept.pinned), (0, 2));
    archive.narrow_pin("export", Vec::new()).unwrap();
    let ids: Vec<_> = plan().removals().map(|it| it.id).collect();
    archive.narrow_pin("export", vec![ids[0]]).unwrap();

    service.reindex(&Goal::default(), Switching::IfWhole, quiet).unwrap();
    service.compact(AT_ONCE, quiet).unwrap();
    let purged = purge(site, &code(site), quiet).unwrap();
    assert_eq!((purged.summary.removed, purged.erasure.pinned_files), (1, 4));
    assert!(archive.fetch(&pinned, ids[0]).unwrap().is_some());
    assert!(pinned.generation.segments.iter().all(|it| Segment::load(archive, it).is_ok()));
    assert!(archive.fetch(&archive.catalog().unwrap(), ids[1]).unwrap().is_none());

    service.release_pin(&Caller::operator(), "export").unwrap();
    service.compact(AT_ONCE, quiet).unwrap();
    assert_eq!(["shards", "pins"].map(|it| files_in(&workplace, it).len()), [1, 0]);
    assert_eq!(verified(site), 3);
}

/// A search cannot show this, since it passes over a word that no document has.
#[test]
fn no_dictionary_keeps_a_purged_word() {
    let workplace = with_mail();
    let site = &workplace.site();
    let entries = || {
        let (archive, mut keys) = (Service::open(site).unwrap().archive, Vec::<Vec<u8>>::new());
        for file in &archive.catalog().unwrap().generation.segments {
            let segment = Segment::load(&archive, file).unwrap();
            let words = WordField::ALL.map(|field| &segment.words(field).unwrap().terms);
            for index in words.into_iter().chain([segment.values().unwrap()]) {
                let mut terms = index.terms().stream().unwrap();
                keys.extend(std::iter::from_fn(|| terms.next().map(|(key, _)| key.to_vec())));
            }
            for column in Facet::ALL.into_iter().filter_map(|it| segment.facet(it).unwrap()) {
                let mut values = column.dictionary().stream().unwrap();
                keys.extend(std::iter::from_fn(|| values.next().map(|(key, _)| key.to_vec())));
            }
        }
        keys.iter().filter(|key| String::from_utf8_lossy(key).contains("quokka")).count()
    };
    assert!(entries() >= 8);
    purge(site, &code(site), &Notices::default()).unwrap();
    assert_eq!(entries(), 0);
}
