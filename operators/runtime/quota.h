// What a container or a batch system allows this process, by Linux's control groups. INFINITY if there is no limit.
#pragma once

double QuotaOfCores(void);
double QuotaOfBytes(void);
