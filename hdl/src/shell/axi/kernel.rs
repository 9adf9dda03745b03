//! The top level, whose ports have the names by which Vivado recognises their buses.

use super::call::Call;
use super::control::Control;
use super::interface::Fault;
use super::reader::Reader;
use super::writer::Writer;
use crate::command::Description;
use crate::engine::Engine;
use crate::rtl::*;

/// Streams a call's queries and then its rows through the engine, and stores the reply.
///
/// All bursts have one ID, so they are answered in order. `ap_rst_n` is synchronous.
#[derive(Default, LogicBlock)]
pub(super) struct Kernel {
    pub ap_clk: Signal<In, Clock>,
    pub ap_rst_n: Signal<In, bool>,
    pub interrupt: Signal<Out, bool>,

    pub s_axi_control_awvalid: Signal<In, bool>,
    pub s_axi_control_awready: Signal<Out, bool>,
    pub s_axi_control_awaddr: Signal<In, Bits<12>>,
    pub s_axi_control_wvalid: Signal<In, bool>,
    pub s_axi_control_wready: Signal<Out, bool>,
    pub s_axi_control_wdata: Signal<In, Bits<32>>,
    pub s_axi_control_wstrb: Signal<In, Bits<4>>,
    pub s_axi_control_bvalid: Signal<Out, bool>,
    pub s_axi_control_bready: Signal<In, bool>,
    pub s_axi_control_bresp: Signal<Out, Bits<2>>,
    pub s_axi_control_arvalid: Signal<In, bool>,
    pub s_axi_control_arready: Signal<Out, bool>,
    pub s_axi_control_araddr: Signal<In, Bits<12>>,
    pub s_axi_control_rvalid: Signal<Out, bool>,
    pub s_axi_control_rready: Signal<In, bool>,
    pub s_axi_control_rdata: Signal<Out, Bits<32>>,
    pub s_axi_control_rresp: Signal<Out, Bits<2>>,

    pub m_axi_gmem_arvalid: Signal<Out, bool>,
    pub m_axi_gmem_arready: Signal<In, bool>,
    pub m_axi_gmem_araddr: Signal<Out, Word>,
    pub m_axi_gmem_arlen: Signal<Out, Bits<8>>,
    pub m_axi_gmem_arsize: Signal<Out, Bits<3>>,
    pub m_axi_gmem_arburst: Signal<Out, Bits<2>>,
    pub m_axi_gmem_arcache: Signal<Out, Bits<4>>,
    pub m_axi_gmem_arid: Signal<Out, bool>,
    pub m_axi_gmem_rvalid: Signal<In, bool>,
    pub m_axi_gmem_rready: Signal<Out, bool>,
    pub m_axi_gmem_rdata: Signal<In, Word>,
    pub m_axi_gmem_rresp: Signal<In, Bits<2>>,
    pub m_axi_gmem_rlast: Signal<In, bool>,
    pub m_axi_gmem_rid: Signal<In, bool>,

    pub m_axi_gmem_awvalid: Signal<Out, bool>,
    pub m_axi_gmem_awready: Signal<In, bool>,
    pub m_axi_gmem_awaddr: Signal<Out, Word>,
    pub m_axi_gmem_awlen: Signal<Out, Bits<8>>,
    pub m_axi_gmem_awsize: Signal<Out, Bits<3>>,
    pub m_axi_gmem_awburst: Signal<Out, Bits<2>>,
    pub m_axi_gmem_awcache: Signal<Out, Bits<4>>,
    pub m_axi_gmem_awid: Signal<Out, bool>,
    pub m_axi_gmem_wvalid: Signal<Out, bool>,
    pub m_axi_gmem_wready: Signal<In, bool>,
    pub m_axi_gmem_wdata: Signal<Out, Word>,
    pub m_axi_gmem_wstrb: Signal<Out, Bits<8>>,
    pub m_axi_gmem_wlast: Signal<Out, bool>,
    pub m_axi_gmem_bvalid: Signal<In, bool>,
    pub m_axi_gmem_bready: Signal<Out, bool>,
    pub m_axi_gmem_bresp: Signal<In, Bits<2>>,
    pub m_axi_gmem_bid: Signal<In, bool>,

    mark: Constant<Word>,
    control: Part<Control>,
    call: Part<Call>,
    reader: Part<Reader>,
    engine: Part<Engine>,
    writer: Part<Writer>,
}

impl Kernel {
    pub fn new(size: &Description) -> Part<Self> {
        Part::new(Self {
            mark: Constant::new(Fault::MARK.into()),
            control: Control::new(),
            call: Call::new(),
            engine: Engine::new(size),
            ..Self::default()
        })
    }
}

impl Logic for Kernel {
    #[hdl_gen]
    fn update(&mut self) {
        self.control.clock.next = self.ap_clk.val();
        self.call.clock.next = self.ap_clk.val();
        self.reader.clock.next = self.ap_clk.val();
        self.engine.clock.next = self.ap_clk.val();
        self.writer.clock.next = self.ap_clk.val();
        self.control.reset.next = !self.ap_rst_n.val();
        self.call.reset.next = !self.ap_rst_n.val();
        self.engine.reset.next = !self.ap_rst_n.val() | self.call.flush.val();
        self.reader.reset.next = self.engine.reset.val();
        self.writer.reset.next = self.engine.reset.val();

        self.control.awvalid.next = self.s_axi_control_awvalid.val();
        self.s_axi_control_awready.next = self.control.awready.val();
        self.control.awaddr.next = self.s_axi_control_awaddr.val();
        self.control.wvalid.next = self.s_axi_control_wvalid.val();
        self.s_axi_control_wready.next = self.control.wready.val();
        self.control.wdata.next = self.s_axi_control_wdata.val();
        self.control.wstrb.next = self.s_axi_control_wstrb.val();
        self.s_axi_control_bvalid.next = self.control.bvalid.val();
        self.control.bready.next = self.s_axi_control_bready.val();
        self.s_axi_control_bresp.next = 0.into();
        self.control.arvalid.next = self.s_axi_control_arvalid.val();
        self.s_axi_control_arready.next = self.control.arready.val();
        self.control.araddr.next = self.s_axi_control_araddr.val();
        self.s_axi_control_rvalid.next = self.control.rvalid.val();
        self.control.rready.next = self.s_axi_control_rready.val();
        self.s_axi_control_rdata.next = self.control.rdata.val();
        self.s_axi_control_rresp.next = 0.into();
        self.interrupt.next = self.control.interrupt.val();
        self.control.finish.next = self.call.finish.val();
        self.control.outcome.next = self.call.outcome.val();

        self.call.start.next = self.control.start.val();
        self.call.requested.next = self.reader.ready.val();
        self.call.consumed.next = self.reader.empty.val();
        self.call.engine_idle.next = self.engine.idle.val();
        self.call.engine_fault.next = self.engine.fault.val();
        self.call.engine_waits.next = self.engine.commands.ready.val() & !self.engine.between.val();
        self.call.engine_replies.next = self.engine.replies.valid.val();
        self.call.full.next = self.writer.full.val();
        self.call.quiet.next = self.reader.quiet.val() & self.writer.quiet.val();
        self.call.memory_failed.next = self.reader.failed.val() | self.writer.failed.val();

        self.reader.start.next = self.call.read_queries.val() | self.call.read_rows.val();
        self.reader.stop.next = self.call.stop.val();
        self.reader.address.next = self.control.addresses[0].val();
        self.reader.count.next = self.control.lengths[0].val();
        if self.call.read_rows.val() {
            self.reader.address.next = self.control.addresses[1].val();
            self.reader.count.next = self.control.lengths[1].val();
        }
        self.engine.commands.valid.next = self.reader.words.valid.val();
        self.engine.commands.data.next = self.reader.words.data.val();
        self.reader.words.ready.next = self.engine.commands.ready.val();

        self.writer.start.next = self.call.write.val();
        self.writer.stop.next = self.call.stop.val();
        self.writer.address.next = self.control.addresses[2].val();
        self.writer.count.next = self.control.lengths[2].val();
        self.writer.words.valid.next = self.engine.replies.valid.val();
        self.writer.words.data.next = self.engine.replies.data.val();
        self.engine.replies.ready.next = self.writer.words.ready.val();
        if self.call.marking.val() {
            self.writer.count.next = bit_cast::<32, 1>(self.control.lengths[2].val().any().into());
            self.writer.words.valid.next = true;
            self.writer.words.data.next = self.mark.val() | bit_cast::<64, 3>(self.call.outcome.val());
        }

        // Beats of 8 bytes at rising addresses, which the interconnect may buffer and pack into wider ones.
        self.m_axi_gmem_arsize.next = 3.into();
        self.m_axi_gmem_arburst.next = 1.into();
        self.m_axi_gmem_arcache.next = 3.into();
        self.m_axi_gmem_arid.next = false;
        self.m_axi_gmem_arvalid.next = self.reader.request.valid.val();
        self.m_axi_gmem_araddr.next = self.reader.request.data.val();
        self.m_axi_gmem_arlen.next = self.reader.length.val();
        self.reader.request.ready.next = self.m_axi_gmem_arready.val();
        self.m_axi_gmem_rready.next = true;
        self.reader.rvalid.next = self.m_axi_gmem_rvalid.val();
        self.reader.rdata.next = self.m_axi_gmem_rdata.val();
        self.reader.rresp.next = self.m_axi_gmem_rresp.val();

        self.m_axi_gmem_awsize.next = 3.into();
        self.m_axi_gmem_awburst.next = 1.into();
        self.m_axi_gmem_awcache.next = 3.into();
        self.m_axi_gmem_awid.next = false;
        self.m_axi_gmem_awvalid.next = self.writer.request.valid.val();
        self.m_axi_gmem_awaddr.next = self.writer.request.data.val();
        self.m_axi_gmem_awlen.next = self.writer.length.val();
        self.writer.request.ready.next = self.m_axi_gmem_awready.val();
        self.m_axi_gmem_wvalid.next = self.writer.beats.valid.val();
        self.m_axi_gmem_wdata.next = self.writer.beats.data.val();
        self.m_axi_gmem_wstrb.next = 0xff.into();
        self.m_axi_gmem_wlast.next = self.writer.last.val();
        self.writer.beats.ready.next = self.m_axi_gmem_wready.val();
        self.m_axi_gmem_bready.next = true;
        self.writer.bvalid.next = self.m_axi_gmem_bvalid.val();
        self.writer.bresp.next = self.m_axi_gmem_bresp.val();
    }
}
