use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use almanac_launch::{Error, Options};
use serde_json::{Value, json};

use crate::support::{at_home, chromium, scripted};

/// Prepares the profile in `home`, for a browser that exits at once.
fn prepare(home: &Path) -> Result<(), Error> {
    let options =
        Options::new().user_data_dir(home.join("profile").to_str().unwrap()).preference(["net", "x"], 2);
    match scripted(home, "exit 1", options).launch().unwrap_err() {
        Error::Exited { .. } => Ok(()),
        error => Err(error),
    }
}

fn read(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

#[test]
fn merging_keeps_every_other_value_the_mode_and_a_link() {
    at_home(|home| {
        let kept = r#"[12345678901234567890123,0.10000000000000009,"\ud83d"]"#;
        let sites = r#"{"exceptions": ["a.test"], "exceptions_with_time": {"a.test": "1"}}"#;
        let before = format!(
            "\u{feff}{{\r\n\"kept\": {kept},\r\n\"net\": {{\"y\": 1}}, \"performance_tuning\": {{\"tab_discarding\": {sites}}}}}\r\n"
        );
        let real = home.join("dotfiles-preferences");
        fs::write(&real, before).unwrap();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
        fs::create_dir_all(home.join("profile/Default")).unwrap();
        symlink(&real, home.join("profile/Default/Preferences")).unwrap();

        prepare(home).unwrap();
        let once = fs::read_to_string(&real).unwrap();
        prepare(home).unwrap();
        assert_eq!(fs::read_to_string(&real).unwrap(), once);
        assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);
        assert!(once.contains(kept));
        let after: Value = serde_json::from_str(&once.replace(kept, "0")).unwrap();
        assert_eq!(
            (&after["net"], &after["profile"]["exit_type"]),
            (&json!({"x": 2, "y": 1}), &json!("Normal"))
        );
        let sites = &after["performance_tuning"]["tab_discarding"];
        assert_eq!(sites["exceptions"], json!(["a.test", "[*.]sliccy.ai"]));
        assert_eq!(sites["exceptions_with_time"]["a.test"], "1");
        let micros: u64 = sites["exceptions_with_time"]["[*.]sliccy.ai"].as_str().unwrap().parse().unwrap();
        assert!(micros > 13_300_000_000_000_000, "after 2022, counted from 1601");
        assert_eq!(read(home.join("profile/Local State"))["tab_freezing_enabled"], false);
    });
}

#[test]
fn a_file_that_cannot_be_merged_into_is_left_alone_and_so_is_the_other() {
    at_home(|home| {
        let path = home.join("profile/Local State");
        fs::create_dir(home.join("profile")).unwrap();
        for broken in [&b"{\"a\": "[..], b"", b"[]", b"{\"performance_tuning\": 3}", b"{\"a\": \"\xff\"}"] {
            fs::write(&path, broken).unwrap();
            let error = prepare(home).unwrap_err();
            assert!(error.to_string().contains("profile/Local State"), "{error}");
            assert_eq!(fs::read(&path).unwrap(), broken);
            assert!(!home.join("profile/Default").exists());
        }
    });
}

#[test]
fn chromium_reads_the_prefs_and_keeps_them() {
    at_home(|home| {
        let options =
            Options::new().pipe(true).profile("work").preference(["intl", "accept_languages"], "is");
        let mut browser = chromium(options).launch().unwrap();
        let pipe = browser.pipe().unwrap();
        let target = pipe.call("Target.createTarget", json!({"url": "about:blank"})).unwrap();
        let attached =
            pipe.call("Target.attachToTarget", json!({"targetId": target["targetId"], "flatten": true}));
        let page = pipe.session(attached.unwrap()["sessionId"].as_str().unwrap());
        let language = page.call("Runtime.evaluate", json!({"expression": "navigator.language"})).unwrap();
        assert_eq!(language["result"]["value"], "is");
        browser.close().unwrap();

        let dir = home.join(".config/slicc/seven-profiles/work");
        assert_eq!(fs::metadata(&dir).unwrap().permissions().mode() & 0o777, 0o700);
        let saved = read(dir.join("Default/Preferences"));
        assert!(
            saved["performance_tuning"]["tab_discarding"]["exceptions_with_time"]["[*.]sliccy.ai"]
                .is_string()
        );
    });
}
