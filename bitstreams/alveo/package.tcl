# Packs engine.v, in the current folder, into engine.xo, which v++ links.
#
#     vivado -mode batch -source package.tcl

set description [file join [file dirname [file normalize [info script]]] kernel.xml]

create_project -force engine project
add_files engine.v
set_property top engine [current_fileset]
update_compile_order -fileset sources_1

# The vendor and the library are those of the vlnv in kernel.xml. Vivado finds the buses by the ports' names.
ipx::package_project -root_dir ip -vendor millrace -library kernel -taxonomy /KernelIP -import_files
set core [ipx::current_core]
foreach bus {s_axi_control m_axi_gmem} {
    ipx::associate_bus_interfaces -busif $bus -clock ap_clk $core
}
set_property sdx_kernel true $core
set_property sdx_kernel_type rtl $core
set_property supported_families {} $core
set_property auto_family_support_level level_2 $core
ipx::create_xgui_files $core
ipx::update_checksums $core
ipx::save_core $core
close_project

package_xo -force -xo_path engine.xo -kernel_name engine -ip_directory ip -kernel_xml $description
