//! What a host sees of the kernel: its registers, and the mark that a failed call leaves.

/// The kernel's name, in OpenCL and in Verilog.
pub const KERNEL: &str = "engine";

/// The registers that Vitis prescribes for its `ap_ctrl_hs` protocol.
pub(super) const CONTROL: usize = 0x00;
pub(super) const GLOBAL_ENABLE: usize = 0x04;
pub(super) const INTERRUPT_ENABLE: usize = 0x08;
pub(super) const INTERRUPT_STATUS: usize = 0x0c;
/// Read-only: the last call's [`Fault`], or zero.
pub(super) const OUTCOME: usize = 0x34;

/// The two arguments that describe one buffer, each as its name and its register's offset.
#[derive(Clone, Copy, Debug)]
pub struct Arguments {
    /// The 64-bit address, a multiple of 8.
    pub address: (&'static str, usize),
    /// The 32-bit length, in words.
    pub length: (&'static str, usize),
}

/// The call takes the three addresses, and then the three lengths.
pub const ARGUMENTS: [Arguments; 3] = [
    Arguments { address: ("queries", 0x10), length: ("query_words", 0x28) },
    Arguments { address: ("rows", 0x18), length: ("row_words", 0x2c) },
    Arguments { address: ("results", 0x20), length: ("result_words", 0x30) },
];

/// Why a call ended early. The engine has then been reset.
///
/// OpenCL cannot read a kernel's registers, so the fault also replaces the first word of the results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// The engine raised its fault output.
    #[error("the engine refused a malformed command")]
    Malformed = 1,
    /// The input ended inside a command.
    #[error("the words end in the middle of a command")]
    CutOff,
    /// The reply has fewer than `result_words`.
    #[error("the commands gave a shorter reply than was expected")]
    Short,
    /// The reply has more than `result_words`.
    #[error("the commands gave a longer reply than was expected")]
    Long,
    /// A burst was answered with an error.
    #[error("the card's memory refused a read or a write")]
    Memory,
}

impl Fault {
    /// A signalling NaN. The engine's only NaN is a quiet one, and no counter gets this far.
    pub(super) const MARK: u64 = 0xfff4_0000_0000_0000;

    /// The word that stands for this fault in the results.
    pub fn word(self) -> u64 {
        Self::MARK | self as u64
    }

    /// Lets the results of a call pass, unless they are marked.
    ///
    /// # Errors
    /// The fault that ended the call.
    pub fn check(results: &[u64]) -> Result<(), Self> {
        let all = [Self::Malformed, Self::CutOff, Self::Short, Self::Long, Self::Memory];
        all.into_iter().find(|fault| results.first() == Some(&fault.word())).map_or(Ok(()), Err)
    }
}

/// The description of the kernel that Vivado's `package_xo` takes.
pub fn kernel_xml() -> String {
    let addresses = ARGUMENTS.map(|buffer| (buffer.address, 1, "m_axi_gmem", 8, "unsigned long*"));
    let lengths = ARGUMENTS.map(|buffer| (buffer.length, 0, "s_axi_control", 4, "unsigned int"));
    let mut arguments = String::new();
    for (id, ((name, offset), space, port, size, kind)) in addresses.into_iter().chain(lengths).enumerate() {
        arguments += &format!(
            r#"      <arg id="{id}" name="{name}" type="{kind}" addressQualifier="{space}" port="{port}"
           offset="{offset:#x}" size="{size:#x}" hostOffset="0x0" hostSize="{size:#x}"/>
"#
        );
    }
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<root versionMajor="1" versionMinor="6">
  <kernel name="{KERNEL}" language="ip_c" vlnv="millrace:kernel:{KERNEL}:1.0" attributes=""
          preferredWorkGroupSizeMultiple="0" workGroupSize="1" interrupt="true" hwControlProtocol="ap_ctrl_hs">
    <ports>
      <port name="s_axi_control" mode="slave" portType="addressable" base="0x0" range="0x1000" dataWidth="32"/>
      <port name="m_axi_gmem" mode="master" portType="addressable" base="0x0" range="0xFFFFFFFFFFFFFFFF" dataWidth="64"/>
    </ports>
    <args>
{arguments}    </args>
  </kernel>
</root>
"#
    )
}
