//! The settings file, secrets in files, and `yourl config`.
//!
//! Both kinds of file only fill in variables that are not set. So each option has one parser, and
//! libraries that read variables of their own see the file too.

use std::{
    collections::BTreeMap,
    env,
    ffi::OsString,
    fs::File,
    io::{ErrorKind, Read, Write, stdout},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::{Arg, ArgMatches, Command, parser::ValueSource};

const DEFAULT_FILE: &str = "/etc/yourl/yourl.conf";
const FILE_BYTES: u64 = 64 << 10;
const FROM_A_FILE: &str = "_FILE";
/// The starts of variables that are not ours, and that a settings file may hold.
const OTHERS: [&str; 11] = [
    "OTEL_",
    "PG",
    "SSL_CERT_",
    "GOOGLE_",
    "PORT",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "BIGTABLE_EMULATOR_HOST",
    "PUBSUB_EMULATOR_HOST",
    "FIREBASE_AUTH_EMULATOR_HOST",
];

/// Where each variable came from that the environment itself did not have.
#[derive(Default)]
pub struct Origins(BTreeMap<String, String>);

/// Must be called before any thread is started.
pub fn load(command: &Command) -> Result<Origins> {
    let mut options = BTreeMap::new();
    add_options(command, &mut options);
    let (path, is_named) =
        named_file().map_or((DEFAULT_FILE.into(), false), |path| (PathBuf::from(path), true));
    // The default file is the server's, and a client's user may read neither it nor its secrets.
    let is_absent = path.as_os_str().is_empty()
        || (!is_named && path.metadata().is_err_and(|it| it.kind() == ErrorKind::NotFound))
        || (!is_named && super::Cli::is_a_client());
    let lines = match is_absent {
        true => BTreeMap::new(),
        false
            if !is_named
                && File::open(&path).is_err_and(|it| it.kind() == ErrorKind::PermissionDenied) =>
        {
            bail!(
                "you may not read {DEFAULT_FILE}: run this with `sudo -u yourl`, or set YOURL_CONFIG to another file or to nothing"
            )
        }
        false => read(&path)
            .and_then(|text| parse(&text, &options))
            .with_context(|| format!("--config {}", path.display()))?,
    };

    let mut settings = BTreeMap::new();
    let set_in_environment = |name: &str| env::var_os(name).filter(|value| !value.is_empty());
    for (name, _) in options.iter().filter(|(_, is_secret)| **is_secret) {
        let indirect = format!("{name}{FROM_A_FILE}");
        let (file, is_given_twice) = match set_in_environment(&indirect) {
            Some(file) => (Some(file), set_in_environment(name).is_some()),
            None if env::var_os(name).is_some() => continue,
            None => (lines.get(&indirect).map(OsString::from), lines.contains_key(name)),
        };
        let Some(file) = file.map(PathBuf::from) else { continue };
        ensure!(!is_given_twice, "{name} and {indirect} are both set: keep one");
        let secret = read(&file).with_context(|| format!("{indirect} {}", file.display()))?;
        settings.insert(name.clone(), (secret.trim_end_matches(['\r', '\n']).to_owned(), file));
    }
    for (name, value) in lines.into_iter().filter(|(name, _)| env::var_os(name).is_none()) {
        settings.entry(name).or_insert((value, path.clone()));
    }

    let mut origins = Origins::default();
    for (name, (value, file)) in settings {
        ensure!(!value.contains('\0'), "{name} has a NUL byte in {}", file.display());
        #[expect(
            unsafe_code,
            reason = "the process has one thread, so nothing reads the environment meanwhile"
        )]
        unsafe {
            env::set_var(&name, value);
        }
        origins.0.insert(name, file.display().to_string());
    }
    Ok(origins)
}

/// Each of a server's settings: its variable, its value and its source, with tabs between.
pub fn print(command: &Command, matches: &ArgMatches, origins: &Origins) -> Result<()> {
    let own = command.find_subcommand("config").into_iter().flat_map(Command::get_arguments);
    let matches = matches.subcommand_matches("config").unwrap_or(matches);
    let mut lines = BTreeMap::new();
    for option in command.get_arguments().chain(own) {
        let (Some(name), id) = (variable_of(option), option.get_id().as_str()) else { continue };
        let source = matches.value_source(id);
        let values = matches.get_raw(id).into_iter().flatten().map(|value| value.to_string_lossy());
        let value = values.collect::<Vec<_>>().join(",");
        let value = if source.is_none() { default_in_help(option).unwrap_or(value) } else { value };
        let is_chosen = matches!(source, Some(ValueSource::CommandLine | ValueSource::EnvVariable));
        let value = if option.is_hide_env_values_set() && is_chosen && !value.is_empty() {
            hidden(&value)
        } else {
            value
        };
        let source = match source {
            Some(ValueSource::CommandLine) => "flag",
            Some(ValueSource::EnvVariable) => {
                origins.0.get(&name).map_or("environment", String::as_str)
            }
            _ if option.is_hide_set() => continue,
            _ => "default",
        };
        lines.insert(name, (value, source));
    }
    // Any of these may hold a password or a token.
    for (name, file) in origins.0.iter().filter(|(name, _)| !name.starts_with("YOURL_")) {
        lines.insert(name.clone(), (hidden(""), file));
    }
    for (name, (value, source)) in lines {
        writeln!(stdout(), "{name}\t{}\t{source}", if value.is_empty() { "-" } else { &value })?;
    }
    Ok(())
}

/// A default that depends on other settings is only described.
fn default_in_help(option: &Arg) -> Option<String> {
    Some(
        option.get_help()?.to_string().split_once("[default: ")?.1.trim_end_matches(']').to_owned(),
    )
}

/// The kind of a store or of a server is no secret.
fn hidden(value: &str) -> String {
    let kinds = [
        "postgres://",
        "postgresql://",
        "bigtable://",
        "cassandra://",
        "kafka://",
        "pubsub://",
        "redis://",
        "rediss://",
        "redis+cluster://",
        "smtp://",
        "smtps://",
    ];
    let kind = kinds.into_iter().find(|kind| value.starts_with(kind)).unwrap_or_default();
    if matches!(value, "sqlite" | "local") { value.into() } else { format!("{kind}(hidden)") }
}

/// The arguments cannot be parsed before the file is read, since it may hold what they require.
fn named_file() -> Option<OsString> {
    let mut arguments = env::args_os().skip(1).take_while(|argument| argument != "--");
    while let Some(argument) = arguments.next() {
        match argument.to_str().and_then(|text| text.strip_prefix("--config")) {
            Some("") => return arguments.next(),
            Some(rest) if rest.starts_with('=') => return Some(rest[1..].into()),
            _ => {}
        }
    }
    env::var_os("YOURL_CONFIG")
}

/// Each variable of each command, with whether it is a secret.
fn add_options(command: &Command, options: &mut BTreeMap<String, bool>) {
    let own = command
        .get_arguments()
        .filter_map(|it| Some((variable_of(it)?, it.is_hide_env_values_set())));
    options.extend(own);
    command.get_subcommands().for_each(|command| add_options(command, options));
}

fn variable_of(option: &Arg) -> Option<String> {
    Some(option.get_env()?.to_str()?.to_owned())
}

fn read(path: &Path) -> Result<String> {
    let mut text = String::new();
    File::open(path)?.take(FILE_BYTES + 1).read_to_string(&mut text)?;
    ensure!(text.len() as u64 <= FILE_BYTES, "it has more than {FILE_BYTES} bytes");
    Ok(text)
}

/// A value is taken as it stands, with no escapes and no `$`, since it may be a password. No error quotes one.
fn parse(text: &str, options: &BTreeMap<String, bool>) -> Result<BTreeMap<String, String>> {
    let mut settings = BTreeMap::new();
    for (number, line) in (1..).zip(text.trim_start_matches('\u{FEFF}').lines().map(str::trim)) {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let setting = line.strip_prefix("export ").unwrap_or(line).split_once('=');
        let is_name = |name: &str| {
            name.trim().bytes().all(|c| c.is_ascii_alphanumeric() || b"_-".contains(&c))
        };
        let (name, value) = setting
            .filter(|it| is_name(it.0))
            .ok_or_else(|| anyhow!("line {number} is not YOURL_NAME=value"))?;
        let (name, value) = (name.trim(), value.trim());
        let is_secrets_file =
            name.strip_suffix(FROM_A_FILE).is_some_and(|name| options.get(name) == Some(&true));
        let is_anothers = OTHERS.iter().any(|it| name.starts_with(it))
            && !options.contains_key(&format!("YOURL_{name}"));
        let is_known = options.contains_key(name) || is_secrets_file || is_anothers;
        if !is_known || name == "YOURL_CONFIG" {
            let advice = nearest(name, options)
                .map(|near| format!(" Did you mean {near}?"))
                .unwrap_or_default();
            bail!("line {number}: {name} is not a setting.{advice}");
        }
        let unquoted = ['"', '\'']
            .into_iter()
            .find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
        let earlier = settings.insert(name.to_owned(), unquoted.unwrap_or(value).to_owned());
        ensure!(earlier.is_none(), "line {number}: {name} is set a second time");
    }
    settings.retain(|_, value| !value.is_empty());
    Ok(settings)
}

fn nearest<'a>(name: &str, options: &'a BTreeMap<String, bool>) -> Option<&'a String> {
    let spelt = name.to_ascii_uppercase().replace('-', "_");
    let spelt = spelt.trim_start_matches('_').trim_start_matches("YOURL_");
    let distance =
        |option: &String| strsim::osa_distance(spelt, option.trim_start_matches("YOURL_"));
    options
        .keys()
        .filter(|option| *option != name && distance(option) <= 3)
        .min_by_key(|option| distance(option))
}
