#!/usr/bin/env python3
"""Buckets, the hub and web servers, with every fault that a stand-in on loopback can play."""

import shutil
import sys
import time
from collections.abc import Callable
from dataclasses import replace

import onnxruntime
from support.remote_case import RemoteCase, main, model
from support.stand_in import Reply, Request, StandIn

BUCKET, HUB = "s3://models/zoo", "hf://org/net/zoo"
BIG = "zoo/big.onnx"
#: As S3 does, it repeats what the request was signed with.
REFUSAL = b"<Error><Code>SignatureDoesNotMatch</Code><CanonicalRequest>SECRET-session</CanonicalRequest></Error>"


class Faults(RemoteCase):
    def setUp(self) -> None:
        super().setUp()
        self.server = self.start()
        self.web = f"{self.server.url}/models/{BIG}?sig=SECRET-query"
        self.env |= {
            "AWS_ENDPOINT_URL": self.server.url,
            "AWS_ACCESS_KEY_ID": "SECRET-id",
            "AWS_SECRET_ACCESS_KEY": "SECRET-key",
            "AWS_SESSION_TOKEN": "SECRET-session",
            "GOOGLE_BASE_URL": self.server.url,
            "GOOGLE_BEARER_TOKEN": "SECRET-bearer",
            "HF_ENDPOINT": self.server.url,
            "HF_TOKEN": "SECRET-token",
        }

    def start(self) -> StandIn:
        server = self.enterContext(StandIn(self.files | {"zoo/": b"", "zoo/sub/": b"", "zoo2/other.onnx": b"?"}))
        self.addCleanup(server.shutdown)
        return server

    def within_big(self, fault: Callable[[Request], Reply | None]) -> None:
        self.server.fault = lambda request: fault(request) if request.starts_within(BIG) else None

    def assert_costs_one_model(self, cause: str, *urls: str) -> None:
        for url in urls or (BUCKET, HUB, self.web):
            self.zooscan("scan", url, "--out", "out", status=1)
            self.assertEqual(list(self.errors()), ["big.onnx"], url)
            self.assertIn(cause, self.errors()["big.onnx"], url)

    def test_the_tables_are_those_from_disk_for_few_of_the_bytes(self) -> None:
        for url in (BUCKET, BUCKET + "/", "gs://models/zoo", HUB):
            self.server.sent = 0
            self.assert_as_from_disk(url, "zoo")
            self.assertLess(self.server.sent, len(self.files[BIG]) / 25)
        for zoo in (BUCKET, HUB, f"{self.server.url}/models/zoo"):
            self.assert_as_from_disk(f"{zoo}/sub/split.onnx", "zoo/sub/split.onnx")
        self.assert_as_from_disk(
            f"{self.server.url}/models/zoo/sub/a%20b+%C3%A9%23%2541.onnx", "zoo/sub/a b+é#%41.onnx"
        )
        self.zooscan("scan", BUCKET, f"{BUCKET}/sub", f"{BUCKET}/big.onnx", "--exclude", "*.ort", "--out", "out")
        self.zooscan("scan", "zoo", "zoo/sub", "zoo/big.onnx", "--exclude", "*.ort", "--out", "local")
        self.assert_same_tables()

    def test_the_ort_format_is_read_around_its_weights(self) -> None:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(self.folder / "big.ort")
        onnxruntime.InferenceSession(self.folder / BIG, options)
        self.server.files["big.ort"] = (self.folder / "big.ort").read_bytes()
        self.assert_as_from_disk("s3://models/big.ort", "big.ort")
        self.assertLess(self.server.sent, len(self.server.files["big.ort"]) / 25)

    def test_an_unchanged_zoo_costs_only_its_listing(self) -> None:
        for url, reused in ((BUCKET, 4), (HUB, 4), (self.web, 1)):
            scan = ("scan", url, "--out", "out", "--history", "h.db")
            self.server.files = dict(self.files)
            self.zooscan(*scan)
            self.server.requests.clear()
            self.assertIn(f"{reused} reused", self.zooscan(*scan))
            self.assertLessEqual(
                {request.headers.get("range") for request in self.server.requests}, {None, "bytes=0-0"}
            )
            self.server.files[BIG] = model(768, "Sinh").SerializeToString()
            self.server.files.pop("zoo/sub/split.data")
            self.zooscan(*scan)
            self.assertIn("Sinh", (self.folder / "out/operators.csv").read_text())
            self.assertEqual("needs_weights" in (self.folder / "out/releases.csv").read_text(), reused > 1)

    def test_a_file_without_an_etag_is_never_reused(self) -> None:
        def untagged(request: Request) -> Reply:
            reply = self.server.answer(request)
            return replace(reply, headers={name: value for name, value in reply.headers.items() if name != "ETag"})

        self.server.fault = untagged
        self.zooscan("scan", self.web, "--out", "out", "--history", "h.db")
        self.assertNotIn("1 reused", self.zooscan("scan", self.web, "--out", "out", "--history", "h.db"))

    def test_shards_read_only_their_own_files_and_notice_a_change(self) -> None:
        read = []
        for index in (1, 2):
            self.server.requests.clear()
            self.zooscan("scan", BUCKET, "--shard", f"{index}/2", "--out", f"part{index}")
            read += {request.path for request in self.server.requests if "range" in request.headers}
        self.assertEqual((len(read), len(set(read))), (4, 4))
        self.zooscan("merge", "part1", "part2", "--out", "out")
        self.zooscan("scan", "zoo", "--out", "local")
        self.assert_same_tables()
        self.server.files[BIG] = model(768, "Sinh").SerializeToString()
        self.zooscan("scan", BUCKET, "--shard", "2/2", "--out", "part2")
        self.assertIn("a model changed", self.zooscan("merge", "part1", "part2", "--out", "out", status=2))

    def test_faults_that_pass_are_tried_again(self) -> None:
        def in_turn(request: Request) -> Reply | None:
            attempt = sum(earlier == request for earlier in self.server.requests)
            if attempt == 1 and request.starts_within(BIG):
                return replace(self.server.answer(request), cut=10)
            return Reply([429, 500, 503][len(self.server.requests) % 3], REFUSAL) if attempt == 1 else None

        self.server.fault = in_turn
        for url, path in ((BUCKET, "zoo"), (HUB, "zoo"), (self.web, BIG)):
            self.assert_as_from_disk(url, path)

    def test_the_pause_that_a_server_asks_for_is_kept(self) -> None:
        for header in ({"Retry-After": "1"}, {"RateLimit": '"api";r=0;t=1'}):
            until = time.monotonic() + 0.9
            self.server.requests.clear()
            self.server.fault = lambda _, until=until, header=header: (
                Reply(429, headers=header) if time.monotonic() < until else None
            )
            self.zooscan("scan", HUB, "--out", "out")
            self.assertLessEqual(sum("revision" in request.path for request in self.server.requests), 2)

    def test_a_lasting_fault_costs_one_model(self) -> None:
        self.within_big(lambda _: Reply(403, REFUSAL))
        self.assert_costs_one_model("403 Forbidden (SignatureDoesNotMatch)")
        self.within_big(lambda _: Reply(302, headers={"Location": f"/models/{BIG}?sig=SECRET-loop"}))
        self.assert_costs_one_model("redirected more than 10 times")
        self.env["ZOOSCAN_TIMEOUT"] = "1"
        self.within_big(lambda _: Reply(503, REFUSAL))
        self.assert_costs_one_model("503 Service Unavailable", BUCKET)
        self.within_big(lambda request: replace(self.server.answer(request), cut=10))
        self.assert_costs_one_model("cut short", self.web)
        self.within_big(lambda _: time.sleep(5))
        self.assert_costs_one_model("timed out", BUCKET)

    def test_a_file_that_is_replaced_during_the_read_is_not_mixed(self) -> None:
        other = self.start()
        other.files[BIG] = model(768, "Sinh").SerializeToString()
        self.within_big(other.answer)
        self.assert_costs_one_model("changed while it was being read")

    def test_a_server_that_ignores_or_misreads_ranges(self) -> None:
        self.server.fault = lambda request: (
            self.server.file(BIG, "") if request.path.endswith("models/" + BIG) else None
        )
        self.assert_as_from_disk(self.web, BIG)
        self.assert_as_from_disk(HUB, "zoo")
        self.assert_costs_one_model("ignores the Range header", BUCKET)
        self.within_big(lambda _: self.server.file(BIG, "bytes=1-32768"))
        self.assert_costs_one_model("range")

    def test_a_listing_that_fails_stops_the_run(self) -> None:
        more = b"<ListBucketResult><IsTruncated>true</IsTruncated>%s</ListBucketResult>"
        circle = more % b"<NextContinuationToken>again</NextContinuationToken>"
        for reply in (Reply(403, REFUSAL), Reply(200, b"<html></html>"), Reply(200, more % b""), Reply(200, circle)):
            self.server.fault = lambda request, reply=reply: (
                reply if "continuation-token" in request.query or "cursor" in request.query else None
            )
            for url in (BUCKET, HUB):
                self.assertIn(f"cannot read {url}", self.zooscan("scan", url, "--out", "out", status=2))
        self.server.fault = lambda _: None
        for url in ("s3://models/absent", "hf://org/absent", self.web.replace("big", "absent"), self.server.url + "/"):
            self.zooscan("scan", url, "zoo", "--out", "out", status=2)
        self.assertFalse((self.folder / "out").exists())

    def test_another_host_gets_no_key(self) -> None:
        other = self.start()
        self.server.content_server = other.url
        moved = lambda request: Reply(307, headers={"Location": other.url + request.path})  # noqa: E731
        self.server.fault = lambda request: moved(request) if request.path == f"/models/{BIG}" else None
        with_password = self.web.replace("//", "//me:SECRET-password@")
        for url, path in ((BUCKET, "zoo"), ("gs://models/zoo", "zoo"), (HUB, "zoo"), (with_password, BIG)):
            self.server.requests.clear()
            other.requests.clear()
            self.assert_as_from_disk(url, path)
            self.assertTrue(all("authorization" in request.headers for request in self.server.requests), url)
            sent = {name for request in other.requests for name in request.headers}
            self.assertEqual(sent - {"if-match"}, {"host", "user-agent", "accept", "accept-encoding", "range"})
            self.assertLessEqual({request.query for request in other.requests}, {"", "Signature=SECRET-signed"})

    def test_the_hub_is_asked_once_a_file_until_its_address_expires(self) -> None:
        asked = lambda: sum("resolve" in request.path for request in self.server.requests)  # noqa: E731
        self.zooscan("scan", f"{HUB}/big.onnx", "--out", "out")
        self.assertEqual(asked(), 1)
        self.within_big(lambda request: Reply(403) if "Signature" in request.query and asked() == 2 else None)
        self.assert_as_from_disk(f"{HUB}/big.onnx", BIG)
        self.assertEqual(asked(), 3)

    def test_a_bucket_is_found_in_its_region(self) -> None:
        moved = Reply(301, headers={"x-amz-bucket-region": "eu-north-1"})
        self.server.fault = lambda request: None if "/eu-north-1/" in request.headers["authorization"] else moved
        self.assert_as_from_disk(BUCKET, "zoo")

    def test_archives_are_read_in_place(self) -> None:
        for kind in ("zip", "tar", "gztar"):
            path = shutil.make_archive(str(self.folder / "pack"), kind, self.folder / "zoo")
            name = path.rsplit("/", 1)[1]
            self.server.files[name] = (self.folder / name).read_bytes()
            self.assert_as_from_disk(f"s3://models/{name}", "zoo")
            self.assert_as_from_disk(f"{self.server.url}/models/{name}?sig=SECRET-query", "zoo")

    def test_every_command_takes_a_url_or_refuses_it(self) -> None:
        self.assertIn("big.onnx", self.zooscan("usability", self.web, "--json"))
        self.assertIn("MatMul", self.zooscan("inspect", self.web))
        self.zooscan("config", "create", self.web)
        self.zooscan("config", "check", "required_operators.config", f"{BUCKET}/big.onnx")
        self.zooscan("upgrade", "1.22", "1.24", HUB)
        pipeline = f'sources = ["{BUCKET}/sub", "{self.web}"]\n[outputs]\nfolder = "out"\n[history]\nfile = "h.db"\n'
        (self.folder / "zoo/night.toml").write_text(pipeline.replace('"out"', '"../out"').replace("h.db", "../h.db"))
        self.assertIn("3 models", self.zooscan("run", "zoo/night.toml"))
        (self.folder / "zoo/night.toml").write_text(f'sources = ["{self.web}" 7]')
        self.assertIn("big.onnx", self.zooscan("run", "zoo/night.toml", status=2))
        self.assertIn("unexpected argument", self.zooscan("inspect", self.web, self.web, status=2))
        self.assertIn("is a folder", self.zooscan("inspect", BUCKET, status=2))
        self.server.requests.clear()
        for command in (
            ("extract", self.web, "part.onnx", "--output", "a"),
            ("fix", self.web, "fixed.onnx"),
            ("scan", self.web, "--out", "out", "--runtime", "."),
        ):
            self.assertIn("needs the weights", self.zooscan(*command, status=2))
        self.assertEqual(self.server.requests, [])


if __name__ == "__main__":
    sys.exit(main())
