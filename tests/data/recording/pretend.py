"""Speaks to `warpwise record` as the recorder does (frontends/recording/wire.hpp), with no GPU.

It launches `gather` of steps.cu on one allocation, in which the weights follow the indices.
"""

import array
import os
import socket
import struct
import sys
import time
from pathlib import Path

DEVICE, CODE, FUNCTION, TENSOR_MAP, IMAGE, PREPARE, LAUNCH = range(2, 9)
ACTIVITY, CONTENTS, READ, GO = 12, 13, 14, 16
OUTBOX_BYTES = 1 << 15
SYMBOL = b"_Z6gatherPKiPKfS2_Pf"
COUNT = 1 << 14
ARENA, IN, OUT = 0x7F0000000000, 0x7F0010000000, 0x7F0020000000
TEXELS = 0x7F0008000000
MEMORY = {
    ARENA: array.array("i", [i % 4 for i in range(COUNT)]).tobytes() + struct.pack("f", 1234.5) * COUNT,
    IN: struct.pack("i", 0x0BADCAFE) * COUNT,
    OUT: bytes(1 << 23),
}


class Recorder:
    def __init__(self, cubin):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(os.environ["WARPWISE_RECORDER_SOCKET"])
        self.outbox = os.memfd_create("outbox")
        os.ftruncate(self.outbox, 16 + OUTBOX_BYTES)
        socket.send_fds(self.socket, [b"\0"], [self.outbox])
        self.quiet = self.calls = self.snapshots = self.sent = 0
        self.held = None
        self.send(DEVICE, struct.pack("Q8I", 0, 90, *[0] * 7) + b"NVIDIA H200")
        self.send(CODE, struct.pack("II", 1, 1) + cubin)
        self.send(FUNCTION, struct.pack("4I", 2, 1, 0, 0) + SYMBOL)

    def send(self, kind, body):
        message = struct.pack("II", kind, len(body)) + body
        if self.held is not None:
            self.held += message
            os.pwrite(self.outbox, struct.pack("QQ", self.sent, self.sent + len(self.held)) + self.held, 0)
            return
        self.socket.sendall(message)
        self.sent += len(message)

    def serve_reads(self):
        self.snapshots += 1
        while True:
            kind, size = struct.unpack("II", self.socket.recv(8, socket.MSG_WAITALL))
            body = self.socket.recv(size, socket.MSG_WAITALL)
            if kind == GO:
                return struct.unpack("Q", body)[0]
            address, wanted = struct.unpack_from("QQ", body)
            reply = bytes(16)
            for base, data in MEMORY.items():
                if kind == READ and 0 <= address - base < len(data):
                    reply = struct.pack("QQ", base, len(data)) + data[address - base :][:wanted]
            self.send(CONTENTS, reply)

    def launch(self, measured=True, more_parameters=b""):
        self.calls += 1
        call, grid = struct.pack("II", self.calls, 7), (COUNT // 256, 1, 1)
        body = call + struct.pack("11IiII", 2, *grid, 256, 1, 1, 1, 1, 1, 0, -1, 0, 32 + len(more_parameters))
        body += struct.pack("4Q", ARENA, ARENA + 4 * COUNT, IN, OUT) + more_parameters
        body += b"".join(struct.pack("QQ", base, len(data)) for base, data in MEMORY.items())
        if self.quiet == 0:
            self.send(PREPARE, body)
            self.quiet = self.serve_reads() + 1
        self.quiet -= 1
        self.send(LAUNCH, body)
        if measured:
            start = 10_000 * self.calls
            self.send(
                ACTIVITY, bytes(12) + call + struct.pack("=3I3Q", *grid, start, start + 2000, 0) + SYMBOL
            )


def main(cubin, ending, launches=1):
    recorder = Recorder(Path(cubin).read_bytes())
    for _ in range(int(launches)):
        recorder.launch()
    print("snapshots", recorder.snapshots, flush=True)
    if ending == "crash":
        recorder.launch(measured=False)
        recorder.socket.sendall(struct.pack("II", LAUNCH, 1000) + b"half a message")
        os.abort()
    if ending == "crash_while_sending":
        recorder.quiet, recorder.held = 2, b""
        recorder.launch()
        recorder.launch()
        recorder.socket.sendall(recorder.held[: len(recorder.held) // 2 + 20])
        os.abort()
    if ending == "image":  # one handle for an array, for nothing, and then for linear memory
        array_image = struct.pack("5Q8I", 5, 0, 0, 0, 0, 640, 480, 1, 4, 1, 1, 1, 0)
        linear = struct.pack("5Q8I", 5, TEXELS + 256, 4096, TEXELS, 8192, 256, 1, 1, 16, 0, 0, 0, 0)
        for image in array_image, struct.pack("Q64x", 5), linear:
            recorder.send(IMAGE, image)
            recorder.launch(more_parameters=struct.pack("Q", 5))
    if ending == "fork" and os.fork() == 0:
        Recorder(Path(cubin).read_bytes()).launch()
        os._exit(0)
    if ending == "fork":
        os.wait()
    if ending == "tensor_map":
        descriptor, sides = bytes(range(128)), (64, 256, 0, 0, 0, 4, 256, 0, 0, 0, 32, 8, 0, 0, 0)
        recorder.send(TENSOR_MAP, descriptor + struct.pack("QII15Q", IN, 2, 4, *sides))
        recorder.launch(more_parameters=bytes(16) + descriptor[:64])
    if ending == "unseen":
        recorder.send(
            ACTIVITY, bytes(12) + struct.pack("=5I3Q", 99, 7, 1, 1, 1, 50_000, 53_000, 0) + b"hidden"
        )
    if ending == "hang":
        time.sleep(60)


main(*sys.argv[1:])
