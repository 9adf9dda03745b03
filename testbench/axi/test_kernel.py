"""The Vitis kernel under cocotbext-axi's bus models, in Icarus.

    python test_kernel.py FOLDER

FOLDER holds kernel.v, kernel.xml, and calls.json with each call's words and what must come of them.
The arguments' registers are taken from kernel.xml, as the vendor's runtime takes them.
"""

import itertools
import json
import logging
import random
import sys
from pathlib import Path
from xml.etree import ElementTree

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge
from cocotb_tools.runner import get_results, get_runner
from cocotbext.axi import AxiBus, AxiLiteBus, AxiLiteMaster, AxiSlave

CONTROL, GLOBAL_ENABLE, ENABLE, STATUS, OUTCOME = 0x00, 0x04, 0x08, 0x0C, 0x34
START, DONE, IDLE, READY = 1, 2, 4, 8
# What must stay as it is from `valid` until `ready`.
OFFERS = {
    "m_axi_gmem_ar": ["addr", "len"],
    "m_axi_gmem_aw": ["addr", "len"],
    "m_axi_gmem_w": ["data", "last"],
    "s_axi_control_r": ["data"],
    "s_axi_control_b": [],
}


class Memory:
    """Words by address. It notes each access, and answers one at `broken` with an error."""

    def __init__(self):
        self.words, self.reads, self.writes, self.broken = {}, [], [], None

    async def read(self, address, length):
        self.reads.append(address)
        if address == self.broken:
            raise OSError
        return self.words[address].to_bytes(length, "little")

    async def write(self, address, data):
        self.writes.append(address)
        if address == self.broken:
            raise OSError
        self.words[address] = int.from_bytes(data, "little")


def stalls(rng, longest):
    """Runs of stalled and of free cycles."""
    while True:
        yield from [True] * rng.choice([0, 1, 2, rng.randrange(longest)])
        yield from [False] * rng.randrange(1, 12)


class Card:
    def __init__(self, dut, seed):
        self.dut, self.rng, self.memory, self.buffers = dut, random.Random(seed), Memory(), {}
        self.pages = itertools.count(1)
        self.arguments = sorted(ElementTree.parse("kernel.xml").iter("arg"), key=lambda arg: int(arg.get("id")))
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.ERROR)

    async def power_on(self):
        dut = self.dut
        dut.ap_rst_n.value = 0
        Clock(dut.ap_clk, 4, "ns").start()
        await ClockCycles(dut.ap_clk, 2)
        timing = {"clock": dut.ap_clk, "reset": dut.ap_rst_n, "reset_active_level": False}
        self.host = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axi_control"), **timing)
        self.slave = AxiSlave(AxiBus.from_prefix(dut, "m_axi_gmem"), target=self.memory, **timing)
        # With the model's two, the reader could not ask for more than it has room for.
        self.slave.read_if.ar_channel.queue_occupancy_limit = 32
        await self.reset()

    async def reset(self):
        self.dut.ap_rst_n.value = 0
        await ClockCycles(self.dut.ap_clk, 2)
        self.dut.ap_rst_n.value = 1
        await RisingEdge(self.dut.ap_clk)

    def stall_every_channel(self):
        for bus in (self.host, self.slave):
            write, read = bus.write_if, bus.read_if
            for channel in (write.aw_channel, write.w_channel, write.b_channel, read.ar_channel, read.r_channel):
                channel.set_pause_generator(stalls(random.Random(self.rng.random()), 30))
        for channel, fields in OFFERS.items():
            cocotb.start_soon(self.police(channel, fields))

    async def police(self, channel, fields):
        valid, ready, *fields = (getattr(self.dut, channel + name) for name in ["valid", "ready", *fields])
        while True:
            await RisingEdge(valid)
            stalled = None
            while True:
                await RisingEdge(self.dut.ap_clk)
                offer = [field.value for field in fields] if valid.value else None
                assert stalled is None or offer == stalled, f"{channel} changed its offer"
                if offer is None:
                    break
                stalled = None if ready.value else offer

    def place(self, length):
        """Addresses that start anywhere in the last KiB of a page, or at its end, above 4 GiB or across it."""
        page = next(self.pages) << 32
        start = page - 8 * self.rng.choice([0, 1, self.rng.randrange(128)])
        return range(start, start + 8 * length, 8)

    def upload(self, words):
        """Words that are already in the memory stay where they are."""
        if tuple(words) not in self.buffers:
            self.buffers[tuple(words)] = self.place(len(words))
            self.memory.words.update(zip(self.buffers[tuple(words)], words, strict=True))
        return self.buffers[tuple(words)]

    async def start(self, call):
        buffers = [self.upload(call["queries"]), self.upload(call["rows"]), self.place(call["result_words"])]
        self.memory.reads, self.memory.writes = [], []
        self.memory.broken = None if call["broken"] is None else buffers[call["broken"]][-1]
        values = [buffer.start for buffer in buffers] + [len(buffer) for buffer in buffers]
        for argument, value in zip(self.arguments, values, strict=True):
            size = int(argument.get("size"), 16)
            await self.host.write(int(argument.get("offset"), 16), value.to_bytes(size, "little"))
        await self.host.write_dword(CONTROL, START)
        return buffers

    async def run(self, call):
        queries, rows, results = await self.start(call)
        while (control := await self.host.read_dword(CONTROL)) == START:
            await ClockCycles(self.dut.ap_clk, self.rng.randrange(1, 60))
        memory = self.memory
        reads, writes = list(memory.reads), list(memory.writes)
        assert control == DONE | IDLE | READY
        assert await self.host.read_dword(CONTROL) == IDLE
        assert await self.host.read_dword(OUTCOME) == call["outcome"]
        assert (reads, writes) == (memory.reads, memory.writes), "a burst outlasted the call"
        assert [memory.words[address] for address in results[: len(call["results"])]] == call["results"]
        if call["outcome"] == 0:
            assert (reads, writes) == ([*queries, *rows], [*results])
        else:
            assert set(reads) <= {*queries, *rows} and set(writes) <= {*results}


def calls(group):
    return json.loads(Path("calls.json").read_text())[group]


@cocotb.test(timeout_time=400, timeout_unit="us")
async def calls_give_their_results_or_their_faults_under_stalls(dut):
    card = Card(dut, 1)
    await card.power_on()
    card.stall_every_channel()
    for call in calls("mixed"):
        await card.run(call)


@cocotb.test(timeout_time=100, timeout_unit="us")
async def a_memory_that_stops_taking_results_fills_every_queue_and_loses_no_word(dut):
    card = Card(dut, 2)
    await card.power_on()
    card.slave.write_if.w_channel.set_pause_generator(itertools.chain([True] * 4000, itertools.repeat(False)))
    await card.run(calls("long"))


@cocotb.test(timeout_time=20, timeout_unit="us")
async def a_memory_may_wait_for_the_data_before_it_takes_the_address(dut):
    card = Card(dut, 3)
    await card.power_on()
    write = card.slave.write_if
    write.aw_channel.set_pause_generator(write.w_channel.empty() for _ in itertools.count())
    await card.run(calls("short"))


@cocotb.test(timeout_time=20, timeout_unit="us")
async def a_reset_in_mid_call_leaves_no_trace(dut):
    card = Card(dut, 4)
    await card.power_on()
    await card.start(calls("long"))
    await ClockCycles(dut.ap_clk, 400)
    assert card.memory.writes
    await card.reset()
    assert await card.host.read_dword(CONTROL) == IDLE
    await card.run(calls("short"))


@cocotb.test(timeout_time=20, timeout_unit="us")
async def registers_take_single_bytes_and_the_interrupt_follows_its_enables(dut):
    card = Card(dut, 5)
    await card.power_on()
    host = card.host
    await host.write_dword(0x10, 0x11223344)
    await host.write_byte(0x12, 0xAB)
    await host.write_dword(0x810, 0xFFFFFFFF)
    assert [await host.read_dword(address) for address in (0x10, 0x810)] == [0x11AB3344, 0]

    await host.write_dword(GLOBAL_ENABLE, 1)
    await card.run(calls("short"))
    assert not dut.interrupt.value
    await host.write_dword(ENABLE, 1)
    await card.run(calls("short"))
    assert dut.interrupt.value and await host.read_dword(STATUS) == 1
    await host.write_dword(GLOBAL_ENABLE, 0)
    assert not dut.interrupt.value
    await host.write_dword(STATUS, 1)
    assert await host.read_dword(STATUS) == 0


if __name__ == "__main__":
    folder, runner = Path(sys.argv[1]), get_runner("icarus")
    runner.build(sources=[folder / "kernel.v"], hdl_toplevel="engine", build_dir=folder, timescale=("1ns", "1ps"))
    tests, failures = get_results(runner.test(test_module=Path(__file__).stem, hdl_toplevel="engine"))
    sys.exit(tests == 0 or failures > 0)
