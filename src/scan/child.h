#pragma once

namespace gpuinv {

// The first thing in main(). In a process that was started as a probe, this runs the probe and
// exits; in any other it returns.
void run_if_probe(int argc, char** argv);

}  // namespace gpuinv
