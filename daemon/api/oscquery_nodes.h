/* The methods of the OSCQuery tree: a device's streams, and the commands. */
#pragma once
#include "daemon/pipeline/device.h"

/* A place among a device's methods. All zeros is the first. */
typedef struct {
    int stream;
    int index; /* of the control or the bone */
} md_method;

/* Devices are in the tree between their two `status` messages. */
static inline bool md_is_listed(const md_device *device) { return device && device->announced; }
void md_add_device_path(md_buffer *out, const md_device *device);
/* Moves on to the first method at or after this place, and makes `path` its address. False past the last. */
bool md_method_find(const md_device *device, md_method *method, md_buffer *path);
/* These append a method's attributes after FULL_PATH, each with a comma before it. */
void md_method_describe(md_buffer *out, const md_device *device, md_method method);
void md_command_describe(md_buffer *out, int command);
/* nullptr past the last. */
const char *md_command_path(int command);
/* Changes when the device's methods or their types do. `frame` is about to be merged into its `latest`. */
uint64_t md_methods_fingerprint(const md_device *device, const md_frame *frame);

/* Whether `path` is `root` or lies under it. The top of the tree is "". */
static inline bool md_path_is_within(const char *path, const char *root) {
    size_t length = strlen(root);
    return !strncmp(path, root, length) && (!path[length] || path[length] == '/');
}
