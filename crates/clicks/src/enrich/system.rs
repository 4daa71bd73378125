//! The operating system that a user agent names.

use std::sync::LazyLock;

use super::marks::Marks;

/// A system also names those that it imitates, so it comes before them. Stored rollups hold these
/// names. Few browsers name a distribution of Linux, so a count of one would mislead.
#[rustfmt::skip]
const SYSTEMS: &[(&str, &str)] = &[
    ("Windows Phone", "Windows Phone|WindowsPhone| wds "),
    ("KaiOS", "KAIOS|KaiOS"),
    ("Tizen", "Tizen"),
    ("Web0S", "Web0S"),
    ("Sailfish", "Sailfish"),
    ("Chromecast Android", "DeviceType/AndroidTV"),
    ("Chromecast SmartSpeaker", "DeviceType/SmartSpeaker"),
    ("iOS", "(iPhone;|(iPad;"),
    ("Android", "Android|android| Adr |Silk-Accelerated|OculusBrowser/|PicoBrowser/"),
    ("HarmonyOS", "HarmonyOS|OpenHarmony"),
    ("Chromecast Fuchsia", "Fuchsia"),
    ("Chromecast Linux", "CrKey/"),
    ("GoogleTV", "GoogleTV"),
    ("Roku", "Roku"),
    ("tvOS", "tvOS|AppleTV|Apple TV"),
    ("watchOS", "watchOS|Watch OS|WatchOS"),
    ("Windows", "Windows|Win32|Win95|Win98|WinNT"),
    ("iOS", "iPhone|iPad|iPod|iOS|iPh OS"),
    ("macOS", "Macintosh|Mac OS|macOS|os/macos|Mac_PowerPC"),
    ("ChromeOS", " CrOS "),
    ("BlackBerry OS", "BB10;|BlackBerry"),
    ("Symbian OS", "Symbian|SymbOS"),
    ("webOS", "webOS/|hpwOS/"),
    ("Kindle", "Kindle"),
    ("FreeBSD", "FreeBSD"),
    ("OpenBSD", "OpenBSD"),
    ("NetBSD", "NetBSD"),
    ("Solaris", "SunOS"),
    ("Linux", "Linux|linux|Ubuntu|Debian|Fedora|Gentoo"),
    // Apps' own requests name only Apple's kernel, and on an Intel Mac the processor.
    ("macOS", " (x86_64)| (i386)"),
    ("iOS", " Darwin/"),
];

static MARKS: LazyLock<Marks> = LazyLock::new(|| Marks::new(SYSTEMS));

pub(super) fn system(user_agent: &str) -> Option<&'static str> {
    MARKS.first_in(user_agent)
}
