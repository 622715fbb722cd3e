// {old compute capability, new compute capability, first CUDA version that uses the new one}
// Both compute capabilities have a row in architectures.inc.
{{10, 1}, {11, 0}, {13, 0}},  // Thor
