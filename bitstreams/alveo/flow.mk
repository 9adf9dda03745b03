# The Vitis kernel's lanes and MI cores.
KERNEL_SIZE := 128 8

.PHONY: virtex6 xclbin always

$(TARGET)/%/engine.v: always
	mkdir -p $(@D)
	cargo run --quiet --locked --package millrace-hdl --example verilog -- axi $(KERNEL_SIZE) >$@

# Synthesizes the kernel for the Virtex-6, and renews bitstreams/virtex6/report.json.
virtex6: $(TARGET)/virtex6/engine.v fpga-tools
	$(FPGA_TOOLS)/bin/python bitstreams/virtex6/synthesize.py $< $(KERNEL_SIZE)

# Builds the kernel for the Alveo platform PLATFORM. It takes AMD's Vitis.
xclbin: $(TARGET)/alveo/engine.v
	$(if $(PLATFORM),,$(error name the card's platform: make xclbin PLATFORM=NAME))
	cd $(<D) && vivado -mode batch -source "$(CURDIR)/bitstreams/alveo/package.tcl"
	cd $(<D) && v++ --link --target hw --platform "$(PLATFORM)" --kernel_frequency 300 --output engine.xclbin engine.xo
