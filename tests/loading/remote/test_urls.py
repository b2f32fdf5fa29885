"""URLs, against a web server and an S3 server on loopback."""

import json
import os
import shutil
import socket
import zipfile
from pathlib import Path

import pytest
from distributed import LocalCluster

from memprof.errors import MemprofError
from memprof.loading.inputs import Input
from memprof.loading.remote import errors as remote_errors
from memprof.loading.remote import urls as remote
from tests.cli.shell import start
from tests.loading.remote.servers import s3_server, web_server
from tests.support.cli import ADD_ALL, memprof, refusal
from tests.support.profiles import RUNS, load
from tests.support.toolchain import INPUTS

DATA = RUNS[0].read_bytes()
PROBED = INPUTS / "probe/service.raw"
SNAPSHOT = ("--format", "snapshot")
FILES = {
    "runs/1.raw": RUNS[0],
    "runs/2.raw": RUNS[1],
    "runs/late/3.raw": RUNS[2],
    **{f"probed/{n}.raw{end}": f"{PROBED}{end}" for n in (1, 2) for end in ("", ".probe")},
}


@pytest.fixture(autouse=True)
def quick_retries_and_no_proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(remote_errors, "PAUSES", (0, 0))


@pytest.fixture(scope="module")
def scheduler():
    """Its worker is a thread here, so that it has the test's environment."""
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(
        n_workers=1, processes=False, protocol="tcp://", host="127.0.0.1", **quiet
    ) as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def web(tmp_path):
    (tmp_path / "runs/late").mkdir(parents=True)
    (tmp_path / "probed").mkdir()
    for name, run in FILES.items():
        shutil.copy(run, tmp_path / name)
    with web_server(tmp_path) as server:
        yield server


@pytest.fixture(scope="module")
def s3():
    with pytest.MonkeyPatch.context() as patch, s3_server(patch) as client:
        client.create_bucket(Bucket="fleet")
        for marker in ("runs/", "runs/late/", "runs/late_$folder$", "empty/"):
            client.put_object(Bucket="fleet", Key=marker)
        for name, run in {**FILES, "odd/[1].raw": RUNS[0]}.items():
            client.put_object(Bucket="fleet", Key=name, Body=Path(run).read_bytes())
        yield client


@pytest.fixture(params=["http", "s3", "file"])
def root(request, web, tmp_path):
    if request.param == "s3":
        request.getfixturevalue("s3")
    return {"http": web.url, "s3": "s3://fleet", "file": tmp_path.as_uri()}[request.param]


def merged(*words):
    return memprof("merge", *words, "-o", "-")


def failure(url):
    with pytest.raises(MemprofError) as caught:
        [remote.fetch(item.name) for item in remote.expand_url(Input(url))]
    return str(caught.value)


@pytest.mark.parametrize(
    "path, runs",
    [
        ("runs/2.raw", [1]),
        ("runs/", [0, 1]),
        ("runs/*.raw", [0, 1]),
        ("runs/[2-9].raw", [1]),
        ("runs/*", [0, 1, 2]),
        ("r*/*/3.raw", [2]),
        ("runs/**/*.raw", [0, 1, 2]),
    ],
)
def test_files_folders_and_globs(scheduler, root, path, runs):
    expected = merged(*(RUNS[number] for number in runs))
    assert merged(f"{root}/{path}", "--scheduler", scheduler) == expected


@pytest.mark.parametrize("paths", [["probed/"], ["probed/*"], ["probed/1.raw", "probed/2.raw"]])
def test_side_files_are_found_beside_raw_files(scheduler, root, paths):
    result = merged(
        *(f"{root}/{path}" for path in paths), *SNAPSHOT, ADD_ALL, "--scheduler", scheduler
    )
    assert result.stdout == merged(PROBED, PROBED, ADD_ALL, *SNAPSHOT).stdout
    assert "probe" not in result.stderr.replace("probed", "")


def test_the_probes_figures_and_timelines_come_through(scheduler, web, tmp_path):
    words = (f"{web.url}/probed/", tmp_path / "probed", ADD_ALL, "--scheduler", scheduler)
    memprof("merge", *words, "-o", tmp_path / "all.parquet")
    one, four = load(PROBED), load(tmp_path / "all.parquet")
    for column in ("peak_size", "peak_count", "live_size", "live_count"):
        assert four.contexts()[column].sum() == 4 * one.contexts()[column].sum() > 0
    for by in (None, "function"):
        timelines = [rows.live_size.tolist() for _, rows in four.timeline(by).groupby("process")]
        assert timelines == [one.timeline(by).live_size.tolist()] * 4


def test_a_side_file_may_be_denied_but_not_fail(scheduler, web):
    words = (f"{web.url}/probed/1.raw", "--scheduler", scheduler)
    web.faults["/probed/1.raw.probe"] = [403, 503, 503, 503]
    merged(*words)
    assert "1.raw.probe: cannot read it in 3 attempts" in refusal("merge", *words, "-o", "-")


def test_a_side_files_name_goes_before_a_query_or_an_archive(scheduler, web, tmp_path):
    with zipfile.ZipFile(tmp_path / "runs.zip", "w") as archive:
        for name in ("probed/1.raw", "probed/1.raw.probe"):
            archive.write(FILES[name], name)
    for url in (f"{web.url}/probed/1.raw?token=1", f"zip://probed/*::file://{tmp_path}/runs.zip"):
        assert merged(url, "--scheduler", scheduler).stdout == merged(PROBED).stdout


def test_a_glob_takes_a_weight(scheduler, web):
    words = ("--weighted-input", f"2,{web.url}/runs/*.raw", "--scheduler", scheduler)
    assert merged(*words).stdout == merged(*RUNS[:2] * 2, ADD_ALL).stdout


def test_a_glob_inside_an_archive(scheduler, tmp_path):
    with zipfile.ZipFile(tmp_path / "runs.zip", "w") as archive:
        for name, run in FILES.items():
            archive.write(run, name)
    url = f"zip://runs/*.raw::file://{tmp_path}/runs.zip"
    assert merged(url, "--scheduler", scheduler) == merged(*RUNS[:2])


def test_what_is_not_there(root):
    assert (
        failure(f"{root}/runs/*.prof") == f"{root}/runs/*.prof: matches no file; check the pattern"
    )
    line = failure(f"{root}/runs/9.raw")
    assert "not found" in line.lower() and line.count("9.raw") == 1


def test_s3_with_workers_of_their_own(s3):
    only_on_loopback = f"""
import os
assert os.environ["AWS_ENDPOINT_URL"] == {s3.meta.endpoint_url!r}
assert os.environ["AWS_EC2_METADATA_DISABLED"] == "true"
"""
    words = ("merge", "s3://fleet/runs", "-o", "-", "--scheduler", "local")
    process = start(*words, before=only_on_loopback, text=False)
    expected = merged(*RUNS[:2])
    assert process.communicate() == (expected.stdout, expected.stderr.encode())


def test_s3s_own_cases(s3):
    (item,) = remote.expand_url(Input("s3://fleet/odd/[1].raw"))
    assert remote.fetch(item.name).data == DATA
    assert "holds no raw profile" in failure("s3://fleet/empty/")
    assert "404 Not Found (NoSuchBucket)" in failure("s3://other/1.raw")


def test_s3_denies(s3):
    s3.create_bucket(Bucket="closed")
    s3.put_object(Bucket="closed", Key="1.raw", Body=DATA)
    rule = {
        "Effect": "Deny",
        "Principal": "*",
        "Action": "s3:*",
        "Resource": "arn:aws:s3:::closed/*",
    }
    s3.put_bucket_policy(Bucket="closed", Policy=json.dumps({"Statement": [rule]}))
    line = failure("s3://closed/1.raw")
    assert "403 Forbidden" in line and "check the credentials" in line


@pytest.mark.parametrize(
    "status, attempts, message",
    [
        (403, 1, "cannot read it: the server answers 403 Forbidden; check the credentials"),
        (503, 3, "cannot read it in 3 attempts: the server answers 503 Service Unavailable; check"),
    ],
)
@pytest.mark.parametrize("path, faulty", [("1.raw", "1.raw"), ("", ""), ("*/3.raw", "late/")])
def test_a_refusal_gives_its_cause(scheduler, web, status, attempts, message, path, faulty):
    web.faults[f"/runs/{faulty}"] = [status] * 99
    url = f"{web.url}/runs/{path}"
    line = refusal("merge", url, "-o", "-", "--scheduler", scheduler)
    assert line.startswith(f"memprof: error: {url}: {message}") and line.count("http://") == 1
    assert web.requests.count(f"/runs/{faulty}") == attempts


@pytest.mark.parametrize("faults", [[503, 429], ["cut", 500], ["silence"]])
def test_what_is_passing_is_tried_again(web, monkeypatch, faults):
    monkeypatch.setattr(remote, "SILENT_SECONDS", 1)
    web.faults["/runs/1.raw"] = list(faults)
    assert remote.fetch(f"{web.url}/runs/1.raw").data == DATA


def test_a_server_may_ask_for_a_pause(web, monkeypatch):
    pauses = []
    monkeypatch.setattr(remote_errors, "time", type("Clock", (), {"sleep": pauses.append}))
    for web.retry_after in ("7", "86400"):
        web.faults["/runs/1.raw"] = [429]
        remote.fetch(f"{web.url}/runs/1.raw")
    assert pauses == [7, remote_errors.MAX_RETRY_AFTER]


def test_keep_going_skips_what_stays_refused(scheduler, web):
    web.faults["/runs/2.raw"] = [403]
    result = merged(f"{web.url}/runs/", "--keep-going", "--scheduler", scheduler)
    assert result.stdout == merged(RUNS[0]).stdout
    assert "403" in result.stderr and "skipped 1 of 2 files" in result.stderr


def test_nobody_listens():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/1.raw"
        assert "in 3 attempts: the connection is refused" in failure(url)


def test_secrets_stay_out_of_messages(web):
    web.faults["/runs/1.raw"] = [403]
    line = failure(web.url.replace("//", "//me:secret@") + "/runs/1.raw?signature=secret")
    assert line.startswith(f"{web.url}/runs/1.raw: ") and "secret" not in line


def test_the_size_limit(web, monkeypatch):
    monkeypatch.setattr(remote, "MAX_STREAM_BYTES", 1000)
    assert "the limit for a URL" in failure(f"{web.url}/runs/1.raw")


QUERY = "?sig=a%2Fb%3d%7E+c&range=1::2&path=/x"


def test_a_signed_query_is_sent_byte_for_byte_also_after_a_redirect(web):
    web.faults["/moved"], web.location = [302], f"/runs/1.raw{QUERY}"
    (item,) = remote.expand_url(Input(f"{web.url}/moved{QUERY}"))
    assert remote.fetch(item.name).data == DATA
    assert web.targets == [f"/moved{QUERY}", web.location]


@pytest.mark.parametrize("name", ["é 1.raw", "100%.raw"])
def test_a_name_may_be_typed_without_escapes(web, save, name):
    save(DATA, f"odd names/{name}")
    for url in (f"{web.url}/odd names/{name}", f"{web.url}/odd names/"):
        assert [remote.fetch(item.name).data for item in remote.expand_url(Input(url))] == [DATA]


@pytest.mark.parametrize(
    "variable, scheme", [("http_proxy", "http://"), ("http_proxy", ""), ("ALL_PROXY", "http://")]
)
def test_the_proxy_variables(web, tmp_path, monkeypatch, variable, scheme):
    url = f"{web.url}/runs/1.raw{QUERY}"
    with web_server(tmp_path) as proxy:
        monkeypatch.setenv(variable, f"{scheme}127.0.0.1:{proxy.server_port}")
        assert remote.fetch(url).data == DATA
        assert (proxy.targets, web.requests) == ([url], [])
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        assert remote.fetch(url).data == DATA
        assert (proxy.targets, web.requests) == ([url], ["/runs/1.raw"])
