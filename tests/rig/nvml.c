/* A stand-in for NVIDIA's library, with two cards. The second has no sensor but its memory.
   While the file named by NVML_HANG exists, reading a card's load hangs. */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { SUCCESS = 0, NOT_SUPPORTED = 3 };
typedef uintptr_t card;
struct memory { unsigned version; unsigned long long total, reserved, free, used; };

static int sensor(card device, unsigned *out, unsigned value) {
  if (device != 1) return NOT_SUPPORTED;
  *out = value;
  return SUCCESS;
}

int nvmlInit_v2(void) { return SUCCESS; }
int nvmlShutdown(void) { return SUCCESS; }
int nvmlDeviceGetCount_v2(unsigned *count) { *count = 2; return SUCCESS; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, card *device) { *device = index + 1; return SUCCESS; }
int nvmlDeviceGetTemperature(card device, int which, unsigned *degrees) { return sensor(device, degrees, 71 + which); }
int nvmlDeviceGetPowerUsage(card device, unsigned *milliwatts) { return sensor(device, milliwatts, 312500); }

int nvmlDeviceGetName(card device, char *name, unsigned size) {
  snprintf(name, size, "NVIDIA Card %d", (int)device);
  return SUCCESS;
}

int nvmlDeviceGetUtilizationRates(card device, unsigned *rates) {
  const char *hang = getenv("NVML_HANG");
  while (hang && access(hang, F_OK) == 0) usleep(20000);
  return sensor(device, rates, 93);
}

int nvmlDeviceGetMemoryInfo_v2(card device, struct memory *memory) {
  memory->total = 24ull << 30;
  memory->used = (6ull << 30) * device;
  return SUCCESS;
}
