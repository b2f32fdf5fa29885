// Finish the recording when the process ends.
#pragma once

void watch_endings(void);
