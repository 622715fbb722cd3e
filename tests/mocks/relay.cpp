// A Windows executable that replaces cl.exe and MSBuild.exe under Wine. It writes its working directory and arguments
// to a request file under MOCK_RELAY, and returns the exit code and output that tests/support/visual_studio.py sends.

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <thread>

int main(int argc, char** argv) {
  namespace fs = std::filesystem;
  const char* relay = std::getenv("MOCK_RELAY");
  if (relay == nullptr) return 2;
  fs::path job;
  for (int number = 0; job.empty() || !fs::create_directory(job); ++number)
    job = fs::path(relay) / std::to_string(number);
  {
    std::ofstream request(job / "request.tmp", std::ios::binary);
    request << fs::current_path().string();
    for (int i = 0; i < argc; ++i) request << '\n' << argv[i];
  }
  fs::rename(job / "request.tmp", job / "request");
  while (!fs::exists(job / "response")) std::this_thread::sleep_for(std::chrono::milliseconds(20));
  std::ifstream response(job / "response", std::ios::binary);
  int status = 1;
  response >> status;
  std::cout << response.rdbuf();
  return status;
}
