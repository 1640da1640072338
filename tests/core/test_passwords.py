import json
import random
import shlex
import time

import pytest

from pdks_core.masking import MASK
from pdks_core.passwords import data_without_passwords, without_passwords

# `§` is a password of one word, and `¶` one with a space in it.
GIVEN = r"""
PGPASSWORD=§ psql db
export API_TOKEN=§; npm test
env DB_PASS='¶' MYSQL_PWD="¶" STRIPE_KEY=§ make
AWS_SECRET_ACCESS_KEY=§ aws s3 ls
docker run -e "POSTGRES_PASSWORD=¶" -e "X=1" -u 1000:1000 -p 80:80 postgres
bash -c 'TOKEN=§ npm test' && echo 'done'
ssh host "PGPASSWORD=\"¶\" psql db"
tool --password § --api-key=§ --client-secret '¶' --token="¶" run
kubectl create secret generic a --from-literal=password=§
java -Dspring.datasource.password=§ -jar a.jar
curl -u me:§ https://example.com
curl -sSu 'me:¶' --proxy-user=me:§ -ume:§ example.com
mysql -u root -p§ db
docker exec db /usr/bin/mysqldump -p'¶' db
sshpass -p § ssh -p 22 host
redis-cli -p 6379 -a § ping
docker login -u me -p § registry
git clone https://me:§@example.com/a.git
REDIS_URL=redis://:§@localhost:6379/0 make
curl -H 'Authorization: Bearer §' -H "X-Api-Key: §" -H 'Accept: text/plain' example.com
curl -H "Authorization: Basic §" -H 'Cookie: §' -H 'PRIVATE-TOKEN: §' -H 'apikey: §' example.com
echo § | docker login -u me --password-stdin
printf '%s' '¶' | sudo -S make install
gh auth login --with-token <<< §
curl -d '{"user": "me", "password": "¶"}' example.com
curl -d "{\"accessToken\":\"¶\",\"a\":1}" example.com
curl -d 'user=me&password=§&next=1' 'https://example.com/?api_key=§&page=2'
psql "host=a password=§ dbname=b" -c "ALTER USER me WITH PASSWORD '¶'"
python -c 'connect(user="me", password="¶")'
aws configure set aws_secret_access_key §
P=§; mysql -p$P db
""".strip().splitlines()
GIVEN += [
    "cat > a.yml <<E\nuser: me\npassword: §\nE",
    "docker login --password-stdin <<E\n§\nE",
    "a --token \\\n §",
]
HARMLESS = """
mkdir -p x && git log -p -- login && cp -p a b
docker run -u 1000:1000 -p 80:80 --name mysql -p3306:3306 mysql
docker exec -u node:node app ls; runc exec -u 1000:1000 app ls
git push -u origin work:work
mysql -u root -p db
sshpass -f file ssh -p 22 host
PGPASSWORD=$PW API_TOKEN="${TOKEN}" GH_TOKEN=$(gh auth token) make
curl -u "me:$PASSWORD" -H "Authorization: Bearer $TOKEN" https://example.com:8080/a@b
echo "$PW" | docker login --password-stdin registry
tool --password-file a --no-password b --max-tokens 5 --key 2 --token --verbose
TOKENIZERS_PARALLELISM=false PWD=/a CACHE_KEY=v2 SSH_KEY=~/.ssh/id BYPASS=all SKIP_AUTH=always pytest
pytest tests/test_password.py -k token --pass-with-no-tests a
git commit -m "auth: refresh the token when the password changes"
grep -rn "password:" src "token=" docs
git clone git@example.com:a/b.git
""".strip().splitlines()


def filled(line, word, words):
    return line.replace("§", word).replace("¶", words)


@pytest.mark.parametrize("line", GIVEN)
def test_only_the_password_is_masked(line):
    masked = filled(line, MASK, MASK)
    assert without_passwords(filled(line, "hunter", "open sesame")) == masked
    assert without_passwords(masked) == masked


@pytest.mark.parametrize("line", HARMLESS)
def test_what_is_no_secret_stays(line):
    assert without_passwords(line) == line


def test_a_password_may_look_like_a_path_or_an_id():
    assert without_passwords("API_KEY=/9j4A+b curl -u 12:34 x") == f"API_KEY={MASK} curl -u 12:{MASK} x"


def test_any_password_is_gone_however_it_is_quoted_and_the_line_still_parses():
    chance = random.Random(1)
    for _ in range(300):
        password = "Zq" + "".join(chance.choices("Zq9 '\"\\&;|=:@#(<", k=chance.randrange(8))) + "Zq"
        start = chance.choice(["A_PASSWORD=", "mysql -p", "a --token ", "a --token=", "curl -u me:"])
        body = json.dumps({"password": password})
        line = chance.choice([f"{start}{shlex.quote(password)} last", f"curl -d {shlex.quote(body)} last"])
        line = chance.choice([line, f"sh -c {shlex.quote(line)}"])
        masked = without_passwords(line)
        assert "Zq" not in masked, line
        assert shlex.split(masked)[-1].endswith("last"), line


def test_a_tools_arguments():
    def arguments(secret):
        headers = {"Authorization": secret, "Accept": "a b"}
        return {
            "apiKey": secret,
            "key": "Enter",
            "of": [{"headers": headers}],
            "args": ["a b", "--token", secret],
        }

    assert data_without_passwords(arguments("open sesame")) == arguments(MASK)


@pytest.mark.parametrize(
    "piece", ["token=", "'", '"\\', "a://a:", "-key: ", "a", '"a":', "--token ", "a.", "\\"]
)
def test_the_time_grows_with_the_length_and_no_faster(piece):
    began = time.process_time()
    without_passwords("password " + piece * (60_000 // len(piece)))
    assert time.process_time() - began < 2
