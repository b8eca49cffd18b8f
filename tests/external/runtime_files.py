#!/usr/bin/env python3
"""The files of `--save-ort`: which are replaced, removed and left alone, and what an interruption leaves behind."""

import os
import signal
import subprocess
import sys
import time

from support.runtime_case import NEGATE, ZOOSCAN, RuntimeCase, main


class SavedFiles(RuntimeCase):
    def save(self, *flags: object, zoo: str = "zoo", to: str = "saved", status: int = 0) -> str:
        flags = ("--runtime", sys.prefix, "--save-ort", to, "--provider", "nnapi", *flags)
        return self.zooscan("scan", zoo, "--out", "out", *flags, status=status)

    def test_a_removed_model_takes_its_saved_file_along_and_nothing_else(self) -> None:
        (self.zoo / "old").mkdir()
        for name in ("a.onnx", "old/b.onnx"):
            self.add(name, NEGATE)
        self.save()
        (self.folder / "saved/mine.ort").write_text("mine")
        (self.folder / "other").mkdir()
        (self.zoo / "old/b.onnx").rename(self.folder / "other/c.onnx")
        self.save(zoo="other")
        self.assertEqual(self.saved(), ["a.ort", "c.ort", "mine.ort", "old", "old/b.ort"])
        self.save()
        self.assertEqual(self.saved(), ["a.ort", "c.ort", "mine.ort"])

    def test_shards_leave_each_others_files(self) -> None:
        for name in "abcdef":
            self.add(f"{name}.onnx", NEGATE)
        self.save("--shard=1/2")
        self.assertIn(len(self.saved()), range(1, 6))
        for shard in ("2/2", "1/2"):
            self.save(f"--shard={shard}")
            self.assertEqual(self.saved(), [f"{name}.ort" for name in "abcdef"])

    def test_saving_into_the_zoo_replaces_only_what_was_saved(self) -> None:
        self.add("m.onnx", NEGATE)
        for folder in ("zoo", "zoo", "zoo/ort", "zoo/ort"):
            self.save(to=folder)
        edited = (self.zoo / "m.ort").read_bytes() + bytes(8)
        (self.zoo / "m.ort").write_bytes(edited)
        self.assertIn("it is an input of this command", self.save(to="zoo", status=2))
        self.assertEqual((self.zoo / "m.ort").read_bytes(), edited)

    def test_saved_files_are_replaced_only_with_their_config(self) -> None:
        self.add("m.onnx", NEGATE)
        self.create("--save-ort", "saved")
        before = (self.folder / "saved/m.ort").read_bytes()
        self.add("m.onnx", NEGATE.replace("Neg", "Abs"))
        (self.zoo / "empty.onnx").touch()
        self.create("--save-ort", "saved", status=1)
        self.assertEqual((self.folder / "saved/m.ort").read_bytes(), before)

    def test_an_interrupted_conversion_leaves_no_file(self) -> None:
        for number in range(200):
            self.add(f"{number}.onnx", NEGATE)
        temporary = self.folder / "temporary"
        for folder in (temporary, self.folder / "saved"):
            folder.mkdir()
        command = [ZOOSCAN, "config", "create", "zoo", "--runtime", sys.prefix, "--save-ort", "saved"]
        with subprocess.Popen(command, cwd=self.folder, env=os.environ | {"TMPDIR": str(temporary)}) as converting:
            while len(self.saved()) < 4:
                self.assertIsNone(converting.poll())
                time.sleep(0.005)
            converting.send_signal(signal.SIGINT)
        left = self.saved(), list(temporary.glob(".zooscan*"))
        self.assertEqual((converting.returncode, left), (-signal.SIGINT, ([], [])))


if __name__ == "__main__":
    main()
