/* What the files of the pipeline share. A frame passes through them in the order below. */
#pragma once
#include "daemon/pipeline/device.h"

/* What a device repeats in every sample is sent again after this long. */
constexpr double MD_REPEAT_S = 1;

struct md_pipeline {
    const md_settings *settings;
    const md_device_settings **sections; /* sorted by device */
    md_pipeline_hooks hooks;
    md_agenda agenda;

    md_entry *tables[MD_LOOKUP_COUNT];
    md_buffer slots, free_slots; /* md_device *, int */
    md_device *offline;
    int device_count, online_count;
    md_ensemble *ensembles;
    struct md_mounting *mountings;

    /* Room for the frame that is passing through. */
    md_buffer key, controls;
    md_bone_pose bones[MD_RIG_MAX_BONES];
    md_pen_output pen;
};

void md_pipeline_refuse(md_pipeline *pipeline, md_refusal refusal, md_host host, const md_error *why);

/* names.c: the tables that find a device. */
md_device *md_names_find(md_pipeline *pipeline, md_lookup lookup, const char *source, const char *id,
                         const md_host *host);
void md_names_add(md_device *device, md_lookup lookup, const char *source, const char *id);
void md_names_remove(md_device *device, md_lookup lookup);
/* Gives a device the label with this suffix, or the next that is free. */
void md_names_label(md_device *device, int suffix);
/* Gives it the names that its label and settings call for. */
void md_names_show(md_device *device);
void md_names_hide(md_device *device);

/* devices.c: which device a frame belongs to. */
/* Returns nullptr when there is no room. */
md_device *md_devices_claim(md_pipeline *pipeline, const md_frame *frame, md_host host, double now_s);
md_device *md_devices_add(md_pipeline *pipeline, const char *source, const char *id, md_host host, int suffix,
                          double heard_s);
void md_devices_remove(md_device *device, double now_s);
/* Removes the longest offline until one more fits; false if none does. */
bool md_devices_make_room(md_pipeline *pipeline, double now_s);
/* Remembered devices too. */
md_device *md_devices_at(const md_pipeline *pipeline, int slot);
void md_devices_set_online(md_device *device, bool online);
/* Lets a device that has just fallen silent carry on at the address where its clock did. */
void md_devices_follow(md_device *device, double now_s);
void md_devices_configure(md_pipeline *pipeline, double now_s);
/* Silent for this long, a host loses its claim to a shared id. */
constexpr double MD_NAME_KEPT_S = 12 * 3600;

/* gather.c: makes one frame of a sample's datagrams, and hands it to md_take_frame. */
void md_gather(md_device *device, md_frame *frame, md_transport transport, double arrival_s);
void md_gather_flush(md_device *device);

/* sample.c: drops copies, supplies times, runs the stages below and emits the result. */
void md_take_frame(md_device *device, md_frame *frame, md_transport transport, double arrival_s);
/* An empty frame of the device's, at the present time on its clock. */
void md_device_frame(const md_device *device, md_frame *frame, double now_s);
void md_device_emit(md_device *device, md_frame *frame);
void md_device_go_offline(md_device *device, double now_s);

/* controls.c: keeps each control's value, and marks its changes. */
void md_controls_take(md_device *device, md_frame *frame, bool in_sample, md_transport transport, double arrival_s);
/* Sends again the controls that a late change has just wound back. */
void md_controls_restore(md_device *device, double now_s);
void md_controls_release(md_device *device, md_frame *frame);
/* The first button, which `auto` gates the pen with, or nullptr. */
const md_control *md_first_button(const md_device *device);
void md_controls_free(md_device_state *state);

/* chain.c: the filters. `tick` is nullptr for a frame that is no sample; `replaced` is taken out of it first. */
void md_chain_run(md_device *device, md_frame *frame, const md_tick *tick, md_streams replaced, double arrival_s);
void md_chain_lift_pen(md_device *device, md_frame *frame);
/* Brings the filters in line with the device's settings. */
void md_chain_configure(md_device *device, double now_s);
void md_chain_reset(md_device *device, double now_s);
void md_chain_free(md_filters *filters);
/* Replaces the body with a new one, or with none if there is no rig. */
void md_rigged_body_fit(md_rigged_body *rigged, const md_settings *settings, const md_rig *rig, const char *rig_text);

/* remember.c: how each sensor is strapped to each bone, from a calibrated rig to one that is made later. */
void md_mountings_keep(const md_ensemble *ensemble);
void md_mountings_apply(md_ensemble *ensemble);
void md_mountings_free(md_pipeline *pipeline);
