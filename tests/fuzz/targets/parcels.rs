//! A parcel is changed and given a right checksum, as another store's might be. Merging it must
//! damage neither an empty store nor the one that it came from.
#![no_main]

use memorandum_fuzz::world::{Disk, World, forgery};

thread_local!(static SENDER: (Disk, Vec<u8>) = {
    let world = forgery::varied();
    (world.snapshot(), forgery::whole_parcel(&world))
});

libfuzzer_sys::fuzz_target!(|input: (bool, Vec<(u16, u8, bool)>)| {
    let ((is_copy, patches), (disk, mut payload)) = (input, SENDER.with(Clone::clone));
    for (at, byte, inserts) in patches {
        let at = usize::from(at) % payload.len();
        payload.splice(at..at + usize::from(!inserts), [byte]);
    }
    let world = World::seeded(2);
    if is_copy {
        world.disk.replace(disk);
    }
    forgery::merge_forged(&world, &payload);
});
