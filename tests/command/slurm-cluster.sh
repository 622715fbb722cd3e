#!/usr/bin/env bash
# slurm-cluster.sh OUTPUT_DIRECTORY: starts a Slurm controller, saves the output of sinfo and scontrol, and stops it.
# Run it in private network and UTS namespaces: the daemons listen on every interface.
set -euo pipefail
cd "$1"
trap 'kill $(jobs -p) 2>/dev/null; wait' EXIT
ip link set lo up
# getaddrinfo returns no result while 127.0.0.1 is the only address.
ip address add 127.0.0.2/8 dev lo
hostname localhost

mungekey --create --keyfile="$PWD/munge.key"
munged --foreground --force --key-file=munge.key --socket="$PWD/munge.sock" --pid-file=munge.pid \
  --seed-file=munge.seed --log-file=munge.log 2>munge.err &

export SLURM_CONF=$PWD/slurm.conf
cat >slurm.conf <<EOF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$PWD/munge.sock
StateSaveLocation=$PWD/state
SlurmctldPidFile=$PWD/slurmctld.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
MailProg=/bin/true
GresTypes=gpu
NodeName=a[01-02] NodeAddr=127.0.0.1,127.0.0.1 Port=17001-17002 Gres=gpu:a100:4 Features=ib
NodeName=h01 NodeAddr=127.0.0.1 Port=17003 Gres=gpu:8 Features=ib,h100
NodeName=m01 NodeAddr=127.0.0.1 Port=17004 Gres=gpu:nvidia_geforce_gtx_1080_ti:1,gpu:t4:2
NodeName=c01 NodeAddr=127.0.0.1 Port=17005
PartitionName=all Nodes=ALL Default=YES
PartitionName=gpu Nodes=a[01-02],h01
EOF
for _ in {1..100}; do [ -S munge.sock ] || sleep 0.1; done
slurmctld -D -i >slurmctld.log 2>&1 &
for _ in {1..5}; do
  if sinfo -a -N -o "%N %G %f" >sinfo.txt; then break; fi
  sleep 0.5
done
sinfo -o "%P %N %G %f" >sinfo-grouped.txt
scontrol show nodes >scontrol.txt
scontrol -o show nodes >scontrol-one-line.txt
