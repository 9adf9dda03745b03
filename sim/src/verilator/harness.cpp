// The C interface of a compiled model. pins.h defines INPUTS and OUTPUTS, which copy the ports.

#include <cstdint>

#include "Vtop.h"
#include "pins.h"

namespace {
struct Model {
    VerilatedContext context;
    Vtop top{&context};
};
}

extern "C" {

void *model_new() { return new Model; }

// Verilator finds a model's context through the thread, and a model may have moved to another.
void model_delete(void *model) {
    Verilated::threadContextp(&static_cast<Model *>(model)->context);
    delete static_cast<Model *>(model);
}

void model_tick(void *model, const uint64_t *inputs, uint64_t *outputs) {
    Vtop &top = static_cast<Model *>(model)->top;
    INPUTS
    top.clock = 0;
    top.eval();
    top.clock = 1;
    top.eval();
    OUTPUTS
}
}
