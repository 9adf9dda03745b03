// A card around the Vitis kernel, for Verilator: a memory, and a host that writes registers and polls.
//
// For each call, standard input has 64-bit words: the number of register writes, each as offset and
// value; the number of words to put in the memory from address 0, and those; then the number of words
// after them that go to standard output once the kernel is done.

#include <cstdint>
#include <cstdio>
#include <deque>
#include <vector>

#include "Vengine.h"

struct Burst {
    uint64_t word, left, due;
};

// The memory moves a word a cycle each way, and answers each burst after LATENCY cycles.
struct Card {
    Vengine kernel;
    std::vector<uint64_t> memory;
    std::deque<Burst> reads, writes;
    std::deque<uint64_t> answers;
    uint64_t now = 0;

    void tick() {
        kernel.m_axi_gmem_arready = kernel.m_axi_gmem_awready = 1;
        kernel.m_axi_gmem_wready = !writes.empty();
        kernel.m_axi_gmem_bvalid = !answers.empty() && answers.front() <= now;
        kernel.m_axi_gmem_rvalid = !reads.empty() && reads.front().due <= now;
        if (kernel.m_axi_gmem_bvalid && kernel.m_axi_gmem_bready) answers.pop_front();
        if (kernel.m_axi_gmem_rvalid && kernel.m_axi_gmem_rready) {
            kernel.m_axi_gmem_rdata = memory.at(reads.front().word++);
            kernel.m_axi_gmem_rlast = --reads.front().left == 0;
            if (kernel.m_axi_gmem_rlast) reads.pop_front();
        }
        if (kernel.m_axi_gmem_wvalid && kernel.m_axi_gmem_wready) {
            memory.at(writes.front().word++) = kernel.m_axi_gmem_wdata;
            if (--writes.front().left == 0) {
                writes.pop_front();
                answers.push_back(now + LATENCY);
            }
        }
        if (kernel.m_axi_gmem_arvalid)
            reads.push_back({kernel.m_axi_gmem_araddr / 8, kernel.m_axi_gmem_arlen + 1u, now + LATENCY});
        if (kernel.m_axi_gmem_awvalid)
            writes.push_back({kernel.m_axi_gmem_awaddr / 8, kernel.m_axi_gmem_awlen + 1u, now});
        for (int level : {0, 1}) {
            kernel.ap_clk = level;
            kernel.eval();
        }
        now++;
    }

    // Holds `mine` high until it has met the kernel's side of the handshake.
    void shake(CData &mine, const CData &theirs) {
        mine = 1;
        while (!theirs) tick();
        tick();
        mine = 0;
    }

    void write(uint64_t offset, uint64_t value) {
        kernel.s_axi_control_awaddr = offset;
        kernel.s_axi_control_wdata = value;
        kernel.s_axi_control_wstrb = 15;
        shake(kernel.s_axi_control_awvalid, kernel.s_axi_control_awready);
        shake(kernel.s_axi_control_wvalid, kernel.s_axi_control_wready);
        shake(kernel.s_axi_control_bready, kernel.s_axi_control_bvalid);
    }

    bool is_done() {
        kernel.s_axi_control_araddr = 0;
        shake(kernel.s_axi_control_arvalid, kernel.s_axi_control_arready);
        while (!kernel.s_axi_control_rvalid) tick();
        bool done = kernel.s_axi_control_rdata & 2;
        shake(kernel.s_axi_control_rready, kernel.s_axi_control_rvalid);
        return done;
    }
};

static uint64_t next() {
    uint64_t word;
    if (fread(&word, sizeof word, 1, stdin) != 1) exit(0);
    return word;
}

int main() {
    Card card;
    card.tick();
    card.kernel.ap_rst_n = 1;
    for (;;) {
        for (uint64_t writes = next(); writes > 0; writes--) {
            uint64_t offset = next();
            card.write(offset, next());
        }
        card.memory.resize(next());
        for (uint64_t &word : card.memory) word = next();
        uint64_t inputs = card.memory.size(), results = next();
        card.memory.resize(inputs + results);
        card.write(0, 1);
        while (!card.is_done()) {}
        fwrite(card.memory.data() + inputs, sizeof(uint64_t), results, stdout);
        fflush(stdout);
    }
}
