/* The layouts of CoMote 2 and of BITalino's R-IoT 2, so that a patch made for them works with any sensor. */
#pragma once
#include "proto/shapes.h"

/* The sensors only: CoMote 2's controls differ from v3's in nothing but their address and timestamp. */
void md_put_comote_v2(md_osc_writer *writer, md_osc_sender *sender, const md_frame *frame, md_streams streams);
/* One message a sample. What the frame lacks keeps its last value, so a phone's buttons show as the switches. */
void md_put_riot_v2(md_osc_writer *writer, md_osc_sender *sender, const md_frame *frame, md_streams streams);
