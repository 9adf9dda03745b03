// What the ECP5's clocking and I/O cells do, as far as the design uses them.

// The feedback output runs at CLKI · CLKFB_DIV / CLKI_DIV. A setting outside the data sheet's limits never locks.
module EHXPLLL #(
    parameter CLKI_DIV = 1, CLKFB_DIV = 1, FEEDBK_PATH = "",
    parameter CLKOP_ENABLE = "", CLKOP_DIV = 8, CLKOP_CPHASE = 0, CLKOP_FPHASE = 0,
    parameter CLKOS_ENABLE = "", CLKOS_DIV = 8, CLKOS_CPHASE = 0, CLKOS_FPHASE = 0,
    parameter CLKOS2_ENABLE = "", CLKOS2_DIV = 8, CLKOS2_CPHASE = 0, CLKOS2_FPHASE = 0
) (input CLKI, RST, STDBY, output reg CLKOP = 0, CLKOS = 0, output CLKOS2, output reg LOCK = 0);
    real period, feedback_mhz, vco_mhz;
    reg running = 0;
    assign CLKOS2 = 0;

    initial begin
        @(posedge CLKI) period = $realtime;
        @(posedge CLKI) period = $realtime - period;
        feedback_mhz = 1000 / period * CLKFB_DIV / CLKI_DIV;
        vco_mhz = feedback_mhz * CLKOS2_DIV;
        running = FEEDBK_PATH == "INT_OS2" && feedback_mhz <= 400 && vco_mhz >= 400 && vco_mhz <= 800;
        #200 LOCK = running && !RST && !STDBY;
    end
    initial #50 if (running) forever #(500 * CLKOP_DIV / vco_mhz) CLKOP = !CLKOP;
    initial #51 if (running) forever #(500 * CLKOS_DIV / vco_mhz) CLKOS = !CLKOS;
endmodule

// A flip-flop with an asynchronous preset.
module FD1S3BX (input CK, D, PD, output reg Q = 1);
    always @(posedge CK, posedge PD) Q <= PD ? 1 : D;
endmodule

// Each step is 25 ps.
module DELAYG #(parameter DEL_MODE = "", DEL_VALUE = 0) (input A, output Z);
    if (DEL_VALUE == 0) assign Z = A;
    else assign #(0.025 * DEL_VALUE) Z = A;
endmodule

// Q0 is what D was at a rising edge, and Q1 what it was at the falling edge after that.
module IDDRX1F (input SCLK, D, output reg Q0 = 0, Q1 = 0);
    reg rising = 0, falling = 0;
    always @(negedge SCLK) falling <= D;
    always @(posedge SCLK) {rising, Q0, Q1} <= {D, rising, falling};
endmodule

// Q is D0 while the clock is high, then D1.
module ODDRX1F (input SCLK, D0, D1, output reg Q = 0);
    reg second = 0;
    always @(posedge SCLK) second <= D1;
    always @(posedge SCLK, negedge SCLK) Q <= SCLK ? D0 : second;
endmodule
