/* exec/agent/udev.h - libudev, as far as hwloc needs it. */
#pragma once

/* Once hwloc has looked: each library that is mapped makes a fork dearer. */
void udev_unload(void);
