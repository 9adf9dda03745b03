<?xml version="1.0" encoding="UTF-8"?>
<root versionMajor="1" versionMinor="6">
  <kernel name="engine" language="ip_c" vlnv="millrace:kernel:engine:1.0" attributes=""
          preferredWorkGroupSizeMultiple="0" workGroupSize="1" interrupt="true" hwControlProtocol="ap_ctrl_hs">
    <ports>
      <port name="s_axi_control" mode="slave" portType="addressable" base="0x0" range="0x1000" dataWidth="32"/>
      <port name="m_axi_gmem" mode="master" portType="addressable" base="0x0" range="0xFFFFFFFFFFFFFFFF" dataWidth="64"/>
    </ports>
    <args>
      <arg id="0" name="queries" type="unsigned long*" addressQualifier="1" port="m_axi_gmem"
           offset="0x10" size="0x8" hostOffset="0x0" hostSize="0x8"/>
      <arg id="1" name="rows" type="unsigned long*" addressQualifier="1" port="m_axi_gmem"
           offset="0x18" size="0x8" hostOffset="0x0" hostSize="0x8"/>
      <arg id="2" name="results" type="unsigned long*" addressQualifier="1" port="m_axi_gmem"
           offset="0x20" size="0x8" hostOffset="0x0" hostSize="0x8"/>
      <arg id="3" name="query_words" type="unsigned int" addressQualifier="0" port="s_axi_control"
           offset="0x28" size="0x4" hostOffset="0x0" hostSize="0x4"/>
      <arg id="4" name="row_words" type="unsigned int" addressQualifier="0" port="s_axi_control"
           offset="0x2c" size="0x4" hostOffset="0x0" hostSize="0x4"/>
      <arg id="5" name="result_words" type="unsigned int" addressQualifier="0" port="s_axi_control"
           offset="0x30" size="0x4" hostOffset="0x0" hostSize="0x4"/>
    </args>
  </kernel>
</root>
