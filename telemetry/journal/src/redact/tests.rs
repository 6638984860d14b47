use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// Each `§` stands for a secret.
const HIDDEN: &[&str] = &[
    "git push https://me:§@host/repo.git",
    "psql postgres://app:§@db:5432/x?sslmode=require",
    "redis-cli -u redis://:§@cache",
    "curl -H 'Authorization: Bearer §' https://host",
    "curl -H \"authorization: Basic §\" -H 'X-Api-Key: §' x",
    "curl -H 'PRIVATE-TOKEN: §' -H 'Cookie: §' x",
    "curl 'https://host/?a=1&access_token=§&b=2'",
    "curl -u me:§ x && curl -su me:§ y && curl --user=me:§ z",
    "curl 'http://h/?a=1&b=2' -u me:§",
    "curl -d '{\"password\":\"§\",\"apiKey\": \"§\"}' x",
    "curl -d \"{\\\"client_secret\\\":\\\"§\\\"}\" x",
    "KEY=§ make",
    "const apiKey: string = \"§\"; const API_KEY: &str = \"§\";",
    "password := \"§\" or ['password' => '§'] or <password>§</password>",
    "os.environ.setdefault(\"API_KEY\", \"§\")",
    "machine host login me password §",
    "netlify env:set STRIPE_SECRET §",
    "echo § | vercel env add API_KEY production",
    "DATABASE_URL='root:§@tcp(db:3306)/x' go run .",
    "CREATE USER b IDENTIFIED WITH plugin BY '§'",
    "curl --oauth2-bearer § 'https://host/?key=§'",
    "vault login § && ssh-keygen -N § && aws ssm put-parameter --value §",
    "sh -c 'KEY=§ make'",
    "export OPENAI_API_KEY=\"§\"; run",
    "PGPASSWORD='§' SSHPASS=§ DB_PASS=§ MYSQL_PWD=§ psql",
    "docker run -e GITHUB_TOKEN=§ -e 'JWT=§' image",
    "tool --token § --password=§ --api-key '§' --verbose",
    "java -Dspring.datasource.password=§ -jar x",
    "mysql -u root -p§ db",
    "sshpass -p § ssh host",
    "docker login -u me -p § host",
    "redis-cli -a § ping",
    "cargo login §",
    "aws configure set aws_secret_access_key §",
    "npm config set //host/:_authToken=§",
    "echo § | docker login --password-stdin",
    "gh auth login --with-token <<< §",
    "gh secret set NAME --body §",
    "psql -c \"ALTER USER x PASSWORD '§'\"",
    "cat > c.yml <<E\npassword: §\nsecret_key = \"§\"\nE",
    "os.environ['API_TOKEN'] = '§'",
    "-----BEGIN OPENSSH PRIVATE KEY-----§-----END OPENSSH PRIVATE KEY-----",
    "curl https://hooks.slack.com/services/§",
];

const KEPT: &[&str] = &[
    "cargo test --workspace -p reins-cli -- --nocapture",
    "git log --author=me && ssh -p 2222 git@host && mkdir -p a/b",
    "git clone ssh://git@host:22/repo && curl http://localhost:3000/@scope/x",
    "curl -H \"Authorization: Bearer $TOKEN\" x; API_KEY=${API_KEY} make",
    "docker run -u 1000:1000 -p 80:80 image",
    "tool --token-file secrets/x --password-stdin --max-tokens 100",
    "git checkout task-force-for-the-long-branch-name-1234",
    "npm_config_fetch_retry_maxtimeout_in_millis=5 npm ci",
    "src/auth.rs:12:5: error in auth::tests::key_rotation",
    "--- PASS: TestToken (0.00s)",
    "if key == other { grep -rn password src/ }",
    "mysql -p db",
    "grep -rn \"password=\" src/ && grep -rn 'token:' src/ | head && grep -rn API_KEY src/",
    "echo \"Enter password:\" && ls && echo \"done\"",
    "git commit -m \"fix auth: handle expiry\" && npm run test:auth:e2e",
    "sort --key=2 f; python -c 'sorted(xs, key=lambda x: x)'; docker build -t auth:latest .",
    "cd login; mkdir -p src/x; ssh -o StrictHostKeyChecking=no host",
];

#[test]
fn secrets_go_and_the_rest_stays() {
    for template in HIDDEN {
        assert_eq!(
            redact(&template.replace('§', "hunter2x")),
            template.replace('§', MASK)
        );
    }
    for text in KEPT {
        assert_eq!(redact(text), *text);
    }
}

#[test]
fn awkward_values_go_whole() {
    let cases = [
        "PASSWORD='zq one zq' x",
        "PASSWORD=zq\\ zq x",
        "PASSWORD='zq'\"'\"'zq' x",
        "PASSWORD=\"zq\\\"zq\" x",
        "PASSWORD='zq\nzq",
        "PASSWORD=$'zq zq'",
        "TOKEN=Bearer zqzq",
        "auth=(\"me\", \"zq12zq\")",
        "docker run -e 'PASSWORD=zq zq' x",
        "https://me:zq@zq@host/x",
        "https://me:zq/zq@host/x",
        "https://zq0123456789abcdefzq@host/x",
        "curl -u zqzq: x",
        "curl -H 'Cookie: a=zq; b=zq' x",
    ];
    for text in cases {
        assert!(
            !redact(text).contains("zq"),
            "{text} became {}",
            redact(text)
        );
    }
}

#[test]
fn every_known_key_shape_goes() {
    for (prefix, least) in shapes::KEY_PREFIXES {
        let key = format!("{prefix}{}", &"A1b2".repeat(10)[..*least]);
        assert_eq!(
            redact(&format!("use '{key}' -k{key}")),
            format!("use '{MASK}' -k{MASK}")
        );
    }
}

#[test]
fn a_cut_leaves_no_part_of_a_secret() {
    let text = format!("{} https://me:hunter2hunter2@host", "é".repeat(10));
    for limit in 3..text.len() {
        let cut = redact_bounded(&text, limit);
        assert!(cut.len() <= limit && !cut.contains("hu"), "{cut}");
    }
}

fn fragments() -> impl Strategy<Value = String> {
    let pieces = vec![
        "TOKEN",
        "=",
        ":",
        " ",
        "\n",
        "'",
        "\"",
        "\\",
        "é",
        "日",
        "://",
        "@",
        "/",
        "curl",
        "-u",
        "-p",
        "mysql",
        "Bearer",
        "Authorization",
        "--password",
        "-----BEGIN ",
        "PRIVATE KEY",
        "echo ",
        "|",
        "sudo -S",
        "<<<",
        "sk-",
        "$A",
        "x",
        "-",
    ];
    prop::collection::vec(prop::sample::select(pieces), 0..24).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 5000, ..ProptestConfig::default() })]

    #[test]
    fn any_text_only_loses_characters(text in fragments()) {
        let mut original = text.chars();
        let redacted = redact(&text).replace(MASK, "");
        prop_assert!(redacted.chars().all(|kept| original.any(|character| character == kept)));
    }

    #[test]
    fn a_secret_goes_whatever_follows(
        template in prop::sample::select(HIDDEN),
        secret in "Z7[a-zA-Z0-9+_-]{6,40}",
        rest in fragments(),
    ) {
        let text = format!("{}\n{rest}", template.replace('§', &secret));
        prop_assert!(!redact(&text).contains(&secret));
    }
}
