use result_tracker::Secrets;

#[test]
fn what_looks_like_a_secret_is_masked() {
    let cases = [
        ("API_TOKEN=sesame app", "API_TOKEN=*** app"),
        ("PGPASSWORD='open sesame' psql", "PGPASSWORD='***' psql"),
        ("STRIPE_KEY=sesame; app", "STRIPE_KEY=***; app"),
        ("app --api-key sesame --n 3", "app --api-key *** --n 3"),
        ("app --password=1234", "app --password=***"),
        ("app -DclientSecret=sesame", "app -DclientSecret=***"),
        ("app postgres://me:sesame@db/x", "app postgres://me:***@db/x"),
        ("curl 'x?access_token=sesame&n=1'", "curl 'x?access_token=***&n=1'"),
        ("curl -u me:sesame x", "curl -u me:*** x"),
        ("-H 'Authorization: Bearer sesame'", "-H 'Authorization: Bearer ***'"),
        ("-H 'X-Api-Key: sesame'", "-H 'X-Api-Key: ***'"),
        (r#"{"password": "sesame"}"#, r#"{"password": "***"}"#),
        (r#"sh -c "TOKEN=\"open sesame\" app""#, r#"sh -c "TOKEN=\"***\" app""#),
        ("mysql -h db -psesame", "mysql -h db -p***"),
        ("-H 'Cookie: id=sesame; b=2'", "-H 'Cookie: ***'"),
        ("app Uid=me;Pwd=sesame;", "app Uid=me;Pwd=***;"),
        ("openssl enc -pass pass:sesame", "openssl enc -pass pass:***"),
        ("app ghp_0000000000aaaaaaaaaa", "app ***"),
    ];
    for (text, masked) in cases {
        assert_eq!(Secrets::default().mask(text), masked);
        assert_eq!(Secrets::default().mask(masked), masked);
    }
}

#[test]
fn settings_and_prose_are_not() {
    let texts = [
        "llm --max-tokens=512 --max-token 64 --tokenizer=bpe --auth=none",
        "sort --key=2,3 --key name; opt --pass=inline",
        "app --password-file=/run/x --token $TOKEN PWD=/home",
        "SyntaxError: Unexpected token: else",
        "http://localhost:8080/a@b",
    ];
    for text in texts {
        assert_eq!(Secrets::default().mask(text), text);
    }
}

#[test]
fn a_known_value_is_masked_wherever_it_shows() {
    let mut secrets = Secrets::default();
    secrets.add_variable("AWS_SECRET_ACCESS_KEY", "from-outside");
    secrets.add_variable("HOME", "/home/bench");
    let arguments = ["--token", "two words", "-c", "DB_PASS=in-line app"].map(str::to_owned);
    secrets.add_arguments(&arguments);
    assert_eq!(
        secrets.mask("from-outside, two words, in-line, /home/bench"),
        "***, ***, ***, /home/bench"
    );
    assert_eq!(secrets.mask_arguments(&arguments), ["--token", "***", "-c", "DB_PASS=*** app"]);
}
