#!/usr/bin/env python3
"""Real servers on loopback give the tables from disk: SeaweedFS for S3, Azurite for Azure, and nginx for HTTP and TLS.

Needs `weed`, `azurite-blob`, `nginx`, `openssl` and `curl` on PATH.
"""

import base64
import hmac
import json
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from urllib.parse import quote, urlencode

from support.remote_case import RemoteCase, main, model

ACCOUNT, AZURE_KEY = "zoos", base64.b64encode(b"a key for this test only").decode()
NGINX = """daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
http {{
  access_log off; gzip on; gzip_types *; root .;
  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
  server {{
    listen 127.0.0.1:{plain}; listen 127.0.0.1:{secure} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
    location /whole/ {{ alias ./zoo/; max_ranges 0; }}
    location /up/ {{ return 302 https://127.0.0.1:{secure}/zoo/big.onnx; }}
    location /down/ {{ return 302 http://127.0.0.1:{plain}/zoo/big.onnx; }}
  }}
}}"""


def free_ports(count: int) -> list[int]:
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


class Services(RemoteCase):
    def start(self, *command: str, **env: str) -> None:
        log = self.enterContext(open(self.folder / "server.log", "w"))
        self.server = subprocess.Popen(command, cwd=self.folder, env=self.env | env, stdout=log, stderr=log)
        self.addCleanup(self.server.wait)
        self.addCleanup(self.server.kill)

    def curl(self, url: str, *flags: str, body: bytes = b"") -> None:
        """Tries again while the server starts."""
        command, deadline = ["curl", "-sSf", "-m", "20", *flags, url], time.monotonic() + 90
        while (done := subprocess.run(command, input=body, env=self.env, capture_output=True)).returncode:
            if self.server.poll() is not None or time.monotonic() > deadline:
                self.fail(done.stderr.decode() + (self.folder / "server.log").read_text()[-2000:])
            time.sleep(0.3)

    def put(self, url: str, body: bytes, *flags: str) -> None:
        self.curl(
            url, "-X", "PUT", "--data-binary", "@-", "-H", "Content-Type: application/octet-stream", *flags, body=body
        )

    def check_bucket(self, url: str, replace_big: Callable[[bytes], None]) -> None:
        self.assert_as_from_disk(f"{url}/sub/split.onnx", "zoo/sub/split.onnx")
        self.assert_as_from_disk(url, "zoo", "--history", "h.db")
        self.assertIn("4 reused", self.zooscan("scan", url, "--out", "out", "--history", "h.db"))
        replace_big(model(768, "Sinh").SerializeToString())
        self.assertIn("3 reused", self.zooscan("scan", url, "--out", "out", "--history", "h.db"))
        self.assertIn("Sinh", (self.folder / "out/operators.csv").read_text())
        self.assertIn("no file is there", self.zooscan("scan", url + "x", "--out", "out", status=2))

    def test_s3(self) -> None:
        keys = {"accessKey": "SECRETID", "secretKey": "SECRET-key"}
        identity = {"name": "test", "credentials": [keys], "actions": ["Admin", "Read", "List", "Write"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        names = [f"{part}.port{grpc}" for part in ("s3", "master", "volume", "filer") for grpc in ("", ".grpc")]
        ports = dict(zip(names, free_ports(len(names))))
        self.start(
            *"weed server -ip=127.0.0.1 -ip.bind=127.0.0.1 -dir=. -master.telemetry=false -master.peers=none".split(),
            *"-master.volumeSizeLimitMB=64 -volume.max=32 -volume.minFreeSpace=0 -s3 -s3.config=s3.json".split(),
            "-s3.port.iceberg=0",
            *(f"-{name}={port}" for name, port in ports.items()),
        )
        endpoint = f"http://127.0.0.1:{ports['s3.port']}"
        signed = ("--aws-sigv4", "aws:amz:us-east-1:s3", "--user", ":".join(keys.values()))
        signed += ("-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD")
        self.put(f"{endpoint}/models", b"", *signed)
        for key, body in self.files.items():
            self.put(f"{endpoint}/models/{quote(key)}", body, *signed)
        self.env |= {
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_ACCESS_KEY_ID": keys["accessKey"],
            "AWS_SECRET_ACCESS_KEY": keys["secretKey"],
        }
        self.check_bucket("s3://models/zoo", lambda body: self.put(f"{endpoint}/models/zoo/big.onnx", body, *signed))
        self.env["AWS_SECRET_ACCESS_KEY"] = "SECRET-wrong"
        self.assertIn("SignatureDoesNotMatch", self.zooscan("scan", "s3://models/zoo", "--out", "out", status=2))

    def test_azure(self) -> None:
        (port,) = free_ports(1)
        flags = "--blobHost 127.0.0.1 --inMemoryPersistence --disableTelemetry --skipApiVersionCheck --silent"
        self.start("azurite-blob", "--blobPort", str(port), *flags.split(), AZURITE_ACCOUNTS=f"{ACCOUNT}:{AZURE_KEY}")
        # A shared access signature for the account.
        fields = {"sp": "rwlc", "ss": "b", "srt": "sco", "st": "", "se": "2099-01-01T00:00:00Z", "sip": "", "spr": ""}
        fields["sv"] = "2019-12-12"
        signature = hmac.digest(
            base64.b64decode(AZURE_KEY), "\n".join([ACCOUNT, *fields.values(), ""]).encode(), "sha256"
        )
        token = urlencode(
            {name: value for name, value in fields.items() if value} | {"sig": base64.b64encode(signature)}
        )
        endpoint = f"http://127.0.0.1:{port}/{ACCOUNT}"

        def put(key: str, body: bytes) -> None:
            self.put(f"{endpoint}/models/{quote(key)}?{token}", body, "-H", "x-ms-blob-type: BlockBlob")

        self.put(f"{endpoint}/models?restype=container&{token}", b"")
        for key, body in self.files.items():
            put(key, body)
        self.assert_as_from_disk(f"{endpoint}/models/zoo/sub/split.onnx?{token}", "zoo/sub/split.onnx")
        account = f"AccountName={ACCOUNT};BlobEndpoint={endpoint}"
        self.env["AZURE_STORAGE_CONNECTION_STRING"] = f"{account};SharedAccessSignature={token}"
        self.assert_as_from_disk("az://models/zoo", "zoo")
        self.env["AZURE_STORAGE_CONNECTION_STRING"] = f"{account};SharedAccessSignature={token}SECRET&rscd=SECRET"
        self.assertIn("403", self.zooscan("scan", "az://models/zoo", "--out", "out", status=2))
        del self.env["AZURE_STORAGE_CONNECTION_STRING"]
        self.env |= {
            "AZURE_STORAGE_ACCOUNT": ACCOUNT,
            "AZURE_STORAGE_KEY": AZURE_KEY,
            "AZURE_STORAGE_ENDPOINT": endpoint,
        }
        self.check_bucket("az://models/zoo", lambda body: put("zoo/big.onnx", body))

    def test_http(self) -> None:
        plain, secure = free_ports(2)
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem"
        names = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE"
        subprocess.run([*request.split(), *names.split()], cwd=self.folder, check=True, capture_output=True)
        (self.folder / "nginx.conf").write_text(NGINX.format(plain=plain, secure=secure))
        self.start("nginx", "-p", str(self.folder), "-c", "nginx.conf", "-e", "stderr")
        http, https = f"http://127.0.0.1:{plain}", f"https://127.0.0.1:{secure}"
        self.curl(f"{http}/zoo/fused.ort")
        self.assertIn("certificate", self.zooscan("scan", f"{https}/zoo/big.onnx", "--out", "out", status=1))
        self.env["SSL_CERT_FILE"] = str(self.folder / "cert.pem")
        for name in ("big.onnx", "fused.ort", "sub/split.onnx"):
            self.assert_as_from_disk(f"{https}/zoo/{name}?sig=SECRET", f"zoo/{name}")
            self.assert_as_from_disk(f"{http}/whole/{name}", f"zoo/{name}")
        self.assert_as_from_disk(f"{http}/up/big.onnx", "zoo/big.onnx", "--history", "h.db")
        self.assertIn("1 reused", self.zooscan("scan", f"{http}/up/big.onnx", "--out", "out", "--history", "h.db"))
        self.assertIn("not secure", self.zooscan("scan", f"{https}/down/big.onnx", "--out", "out", status=1))


if __name__ == "__main__":
    sys.exit(main())
