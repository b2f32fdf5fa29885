"""A web server and an S3 server that run in the test's process, on loopback."""

import os
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


class _Handler(SimpleHTTPRequestHandler):
    """Serves a folder. `server.faults[path]` lists what its next requests get instead."""

    def do_GET(self):
        self.server.targets.append(self.path)
        if self.path.startswith("http://"):  # asked as a proxy: answer, and forward nothing
            self.path = "/" + self.path.split("/", 3)[3]
        path = self.path.partition("?")[0]
        self.server.requests.append(path)
        fault = (self.server.faults.get(path) or [None]).pop(0)
        if fault is None:
            super().do_GET()
        elif fault == "cut":
            with self.send_head() as file:
                self.wfile.write(file.read(100))
        elif fault == "silence":
            self.rfile.read(1)  # until the client gives up
        else:
            self.send_response(fault)
            self.send_header("Location", self.server.location)
            self.send_header("Retry-After", self.server.retry_after)
            self.send_header("Content-Length", "0")
            self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def web_server(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=folder)) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.faults, server.requests, server.retry_after = {}, [], "0"
        server.targets, server.location = [], "/"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def s3_server(patch):
    """Yields a client. Through `patch`, all S3 clients get this server, and dummy credentials."""
    import boto3
    import s3fs
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
            patch.delenv(name)
        for name, value in {
            "AWS_ENDPOINT_URL": "http://{}:{}".format(*server.get_host_and_port()),
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "BOTO_CONFIG": os.devnull,
            "no_proxy": "127.0.0.1",
        }.items():
            patch.setenv(name, value)
        s3fs.S3FileSystem.clear_instance_cache()
        yield boto3.Session().client("s3", endpoint_url=os.environ["AWS_ENDPOINT_URL"])
    finally:
        s3fs.S3FileSystem.clear_instance_cache()
        server.stop()
