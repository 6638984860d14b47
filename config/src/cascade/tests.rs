use std::fs;

use serde::Deserialize;

use super::*;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Schema {
    distill: Section,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Section {
    enabled: bool,
    exclude: Vec<String>,
    rules: Vec<String>,
    max_lines: u32,
}

struct Fixture {
    home: tempfile::TempDir,
    paths: Paths,
}

impl Fixture {
    fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        let paths = Paths::under(home.path());
        fs::create_dir_all(&paths.config_dir).unwrap();
        Self { home, paths }
    }

    fn cascade(&self, user: &str, project: &str, variables: &[(&str, &str)]) -> Cascade<'_> {
        let project_file = self.home.path().join("project.yaml");
        fs::write(self.paths.settings_file(), user).unwrap();
        fs::write(&project_file, project).unwrap();
        Cascade {
            paths: &self.paths,
            user_file: self.paths.settings_file(),
            project_file: Some(project_file),
            variables: variables
                .iter()
                .map(|&(name, value)| (name.into(), value.into()))
                .collect(),
        }
    }
}

#[test]
fn later_layers_win_key_by_key() {
    let fixture = Fixture::new();
    let user = "distill: {exclude: [a], max_lines: 1, rules: [no, 1.10]}";
    let variables = [
        ("REINS_DISTILL_MAX_LINES", "7"),
        ("REINS_DISTILL_ENABLED", "1"),
        ("REINS_RAW", "1"),
    ];
    let loaded: Schema = fixture
        .cascade(user, "distill: {exclude: [b]}", &variables)
        .load()
        .unwrap();
    let rules = vec!["no".into(), "1.10".into()];
    assert_eq!(
        loaded.distill,
        Section {
            enabled: true,
            exclude: vec!["b".into()],
            rules,
            max_lines: 7
        }
    );
}

#[test]
fn files_as_people_save_them_read_alike() {
    let fixture = Fixture::new();
    for text in [
        "\u{feff}distill:\r\n\r\n  max_lines: 3\r\n",
        "---\n# note\ndistill:\n  max_lines: 3\n  rules:\n",
    ] {
        assert_eq!(
            fixture
                .cascade(text, "", &[])
                .load::<Schema>()
                .unwrap()
                .distill
                .max_lines,
            3
        );
    }
    for text in ["", "# nothing yet\n", "distill:\n"] {
        assert_eq!(
            fixture.cascade(text, "", &[]).load::<Schema>().unwrap(),
            Schema::default()
        );
    }
}

#[test]
fn faults_name_their_place_and_a_way_out() {
    let fixture = Fixture::new();
    let fault = |user, variables| {
        fixture
            .cascade(user, "", variables)
            .load::<Schema>()
            .unwrap_err()
            .to_string()
    };
    let unknown = fault("distill:\n  exlude: []\n", &[]);
    assert!(
        unknown.ends_with("config.yaml:2:3: unknown key `exlude`; did you mean `exclude`?"),
        "{unknown}"
    );
    assert!(fault("distill:\n\n  max_lines: many\n", &[]).contains("config.yaml:3:"));
    assert!(
        fault("", &[("REINS_DISTILL_MAX_LINES", "many")]).starts_with("REINS_DISTILL_MAX_LINES: ")
    );
}

#[test]
fn hot_paths_keep_the_last_valid_settings() {
    let fixture = Fixture::new();
    fixture
        .cascade("distill: {max_lines: 3}", "", &[])
        .load::<Schema>()
        .unwrap();
    let (settings, fault) = fixture
        .cascade("distill: {max_lines: [", "", &[])
        .load_last_valid::<Schema>();
    assert_eq!(settings.distill.max_lines, 3);
    assert!(fault.is_some());
}

#[test]
fn a_projects_rules_need_trust_again_after_each_change() {
    let fixture = Fixture::new();
    let cascade = fixture.cascade("", "distill: {rules: [x]}", &[]);
    assert!(cascade.load::<Schema>().unwrap().distill.rules.is_empty());
    assert!(cascade.untrusted_file::<Schema>().is_some());
    cascade.trust_project_file().unwrap();
    assert_eq!(cascade.load::<Schema>().unwrap().distill.rules, ["x"]);
    let changed = fixture.cascade("", "distill: {rules: [y]}", &[]);
    assert!(changed.load::<Schema>().unwrap().distill.rules.is_empty());
}
