use jiff::tz::TimeZone;
use lens_protocol::World;

/// The client's time zone: its `TZ`, else the machine's.
pub fn zone(world: &World) -> TimeZone {
    let named = world.var("TZ").map(|name| name.trim_start_matches(':'));
    let own = named.and_then(|name| TimeZone::get(name).or_else(|_| TimeZone::posix(name)).ok());
    own.unwrap_or_else(TimeZone::system)
}
