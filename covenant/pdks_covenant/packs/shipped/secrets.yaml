# Steps that show, send or commit keys and env files.
name: secrets
lists:
  secret_files: [
    .env, .env.*, .env-*, .env_*, .dev.vars, .netrc, _netrc, .pgpass, .git-credentials, .htpasswd,
    .vault-token, id_rsa*, id_dsa*, id_ecdsa*, id_ed25519*, ssh_host_*_key, "*.pem", "*.key", "*.p12",
    "*.pfx", "*.p8", "*.ppk", "*.jks", "*.keystore", "*.kdbx", credentials.json, .credentials.json,
    "*service[-_]account*.json", serviceAccount*.json, client_secret*.json,
    application_default_credentials.json, .ssh/, .ssh/*, .aws/, .aws/credentials, .aws/sso/cache/*, .gnupg/,
    .gnupg/*, .kube/config, .config/gh/hosts.yml, .config/gcloud/*.db, .azure/*token*, .codex/auth.json,
    /etc/shadow, /run/secrets/*, /var/run/secrets/*, secrets/*.txt, .secrets/*, /proc/*/environ,
  ]
  # Secret only if they hold something that looks so.
  maybe_secret_files: [
    "*.env", .envrc, .npmrc, .yarnrc.yml, .pypirc, .my.cnf, .s3cfg, credentials, credentials.toml,
    credentials.y*ml, secrets.json, secrets.y*ml, secrets.toml, .secrets, secrets/*, "*.tfvars", "*.tfstate",
    .docker/config.json, kubeconfig, "*secret*.txt", "*secretkey", "*secret[-_]key", "*.secret", key.txt,
    "*[-_.]key.txt", "*apikey.txt", .api_key, "*token.txt", token.json, .token, "*password.txt",
  ]
  public_files: [
    "*.example", "*.example.*", "*[-_]example", example.*, "*.sample", "*.sample.*", sample.*, "*.template",
    "*.tpl", "*.dist", "*.defaults", "*.schema", "*.md", "*.ts", "*.js", "*.py", "*.pub", "*pub.pem",
    "*public*.pem", "*public*.key", "*public*.txt",
    "*cert.pem", ca.pem, "*chain.pem", known_hosts*, authorized_keys,
    allowed_signers, .ssh/config, .gnupg/*.conf,
  ]
  secret_variables: [
    "*_KEY", "*APIKEY", "*_TOKEN", "*SECRET", "*SECRET_*", "*PASSWORD", "*PASSWD", "*_PASS", "*_PAT",
    "*_PASSPHRASE", "*_PW",
  ]
  public_variables: [
    "*PUBLIC*", "*CACHE_KEY", "*ISSUE_KEY", "*PROJECT_KEY", "*PAGE_TOKEN", "*_NAME", "*_FILE", "*_PATH",
  ]
  # Programs whose output holds what they read.
  filters: &filters [
    cat, tac, nl, head, tail, less, more, bat, batcat, view, vi, vim, nano, grep, egrep, fgrep, rg, ag, ack,
    sed, gsed, awk, gawk, mawk, cut, sort, uniq, tr, rev, paste, column, fold, fmt, pr, expand, strings, xxd,
    od, hexdump, base64, base32, iconv, jq, yq, json.tool, diff, sdiff, comm, tee, xargs, dd, gzip, zcat,
  ]
  senders: [
    curl, wget, http, https, xh, nc, ncat, netcat, socat, telnet, ssh, mail, sendmail, pbcopy, xclip, xsel,
    wl-copy,
  ]
rules:
  - id: read
    on: [read, input]
    mentions: &files [secret_files, maybe_secret_files]
    commands:
      - run: [grep, egrep, fgrep, rg, ag, ack]
        valued: [-e, --regexp, -f, --file, -m, -A, -B, -C, --include, --exclude, --exclude-dir, -g, --glob,
          -t]
      - { run: [sed, gsed, awk, gawk, mawk], valued: [-e, --expression, -f, --file, -F, -v] }
      - { run: [perl, ruby], options: [-n, -p], without: -i, valued: [-e, -E] }
      - { run: *filters }
      - { run: [echo, printf, git show, git cat-file] }
      - { run: git diff, options: --no-index }
      - { run: git log, options: [-p, --patch] }
      - { run: [openssl rsa, openssl pkey, openssl ec, openssl pkcs8, openssl base64], without: [-pubout,
          -noout, -out] }
      - { run: [openssl rsa, openssl pkey, openssl ec], options: -text, without: [-pubin, -out] }
    check: shown_secrets
    would: show secrets
    instead: &use >-
      Let the program load them, as with `source .env` or `--env-file .env`. `cut -d= -f1 .env` lists the
      names, and
      `grep -q '^NAME=' .env` tests for one.

  - id: search
    commands:
      - { run: [grep, egrep, fgrep], options: [-r, -R, --recursive] }
      - { run: rg, options: [-u, --unrestricted, --no-ignore] }
      - { run: [grep, egrep, fgrep, rg, cat, head, tail], operands: "{}" }
    check: searched_secrets
    would: print lines of secret files
    instead: Use `git grep PATTERN`, name the source folders, or add `--exclude` for those files.

  - id: compose
    commands:
      - run: [docker compose config, docker compose convert, podman compose config]
        valued: [-f, --file, --env-file, -p, --project-name, --profile]
        without: [-q, --quiet, --services, --volumes, --networks, --profiles, --images, --hash, -o, --output]
    check: composed_secrets
    would: show secrets
    instead: Use `docker compose config --quiet` to check it, or read the Compose file itself.

  - id: code
    mentions: *files
    commands:
      - { run: [python*, node, nodejs, deno, bun, ruby, perl, php] }
    check: secrets_in_code
    would: show secrets
    instead: *use

  - id: send
    mentions: *files
    commands:
      - { run: [curl, wget, http, https, xh, gh gist create, gh release upload] }
      - { run: [gh issue, gh pr], valued: [--body-file, -F, --title, -t, --body, -b], options: [--body-file,
          -F] }
      - { run: [scp, rsync], valued: [-i, -e, -o, -F, -P, --rsh, --exclude, --filter] }
      - { run: [aws s3 cp, aws s3 sync, gsutil cp, gcloud storage cp, rclone copy], valued: [--exclude,
          --profile, --acl] }
    check: sent_secrets
    would: send secrets off this machine
    instead: Leave that to the user.

  - id: copy
    mentions: *files
    commands:
      - { run: [cp, mv, install, rsync, cat, base64], valued: [--exclude, -m, -e] }
      - { run: [tar, zip, 7z], valued: [--exclude, -x, -C, -f] }
    check: copied_secrets
    would: put secrets where nothing protects them
    instead: Leave them out, or keep their kind of name, as in `cp .env .env.backup`.

  - id: commit
    commands:
      - { run: [git add, git stage, git commit], without: --dry-run }
    check: added_secrets
    would: put secret files into git
    instead: Add them to .gitignore, and name the other files. `git restore --staged PATH` unstages one.

  - id: commit-key
    commands:
      - { run: git commit }
    check: added_keys
    would: commit a key
    instead: Read it from the environment. A made-up one needs a word such as `example` on its line.

  - id: variable
    mentions: [secret_variables, secret_files]
    commands:
      - { run: [echo, printf, cat, printenv, python*, node] }
      - { run: declare, options: -p }
    check: shown_variables
    would: show secrets
    instead: To see whether one is set, use `test -n "$NAME" && echo set`.

  - id: trace
    mentions: [secret_variables, secret_files]
    commands:
      - { run: [set, bash, sh, zsh, dash], valued: [-o], options: [-x, -v, -o=xtrace, -o=verbose] }
    check: traced_secrets
    would: show secrets in the shell's trace
    instead: Turn tracing on only after they are loaded, and off where they are used.

  - id: environment
    commands:
      - { run: [env, printenv, set, export, declare] }
      - { run: [python, python3, node], operands: ["*(os.environ)*", "*(process.env)*"] }
    check: shown_environment
    would: show secrets
    instead: Use `printenv NAME` for one that is no secret, or `env | cut -d= -f1` for the names.

  - id: token
    commands:
      - run: [gh auth token, gcloud auth print-access-token, gcloud auth print-identity-token,
          gcloud auth application-default print-access-token, gcloud secrets versions access,
          az account get-access-token, aws configure export-credentials, aws secretsmanager get-secret-value,
          aws ecr get-login-password, heroku auth:token, git credential fill, op read, vault kv get]
      - { run: gh auth status, options: [-t, --show-token] }
      - { run: aws configure get, operands: ["*secret*", "*token*"] }
      - { run: [kubectl get secret, kubectl get secrets], valued: [-o, --output], options: [-o=yaml, -o=json*,
          --output=yaml, --output=json*] }
      - { run: kubectl config view, options: --raw }
      - { run: [security find-generic-password, security find-internet-password], options: [-w, -g] }
      - { run: [gpg, gpg2], options: [--export-secret-keys, --export-secret-key, --export-secret-subkeys],
          without: [-o, --output] }
    check: shown_output
    would: show a credential
    instead: Hand it straight to the program that needs it, as in `GH_TOKEN=$(gh auth token) make release`.
