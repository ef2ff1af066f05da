/* A rig as an avatar of the Virtual Motion Capture protocol. */
#pragma once
#include "proto/osc_writer.h"

/* Adds the bones that have an `avatar` name. A frame with none of those, or with no rig, adds nothing. */
void md_vmc_encode(md_osc_writer *writer, md_osc_layouts *layouts, const md_frame *frame);
