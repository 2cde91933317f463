# Wraps the portable programs. scripts/package defines gpuinv_version, gpuinv_source and gpuinv_build.
%global debug_package %{nil}
%global __os_install_post %{nil}
%global _build_id_links none
# RHEL 8 reads this.
%global _binary_payload w6.xzdio

Name: gpuinv
Version: %{gpuinv_version}
Release: 1
License: Apache-2.0
Summary: Inventory of the GPUs and accelerators of a node

%description
Finds every accelerator through sysfs, NVML, CUDA and OpenCL, and prints one
record for each: as a table, as JSON, or as what Slurm, HTCondor, Kubernetes
and Prometheus need. It uses whatever drivers the node has, and needs none.

%package agent
Summary: Service that keeps a node's GPU inventory current
Requires: gpuinv = %{version}-%{release}
Requires(post,preun,postun): systemd
Recommends: libmicrohttpd

%description agent
Scans the node every few minutes, keeps scheduler files up to date, and
delivers each inventory to collectors, through outages and restarts.

%install
"%{gpuinv_source}/packaging/stage" "%{gpuinv_build}" gpuinv "%{buildroot}"
"%{gpuinv_source}/packaging/stage" "%{gpuinv_build}" agent "%{buildroot}"

# Nothing is enabled here, and the user and /var/lib/gpuinv outlive the package.
%post agent
systemd-sysusers gpuinv-agent.conf

%preun agent
if [ "$1" -eq 0 ]; then
    if [ -d /run/systemd/system ]; then systemctl stop gpuinv-agent gpuinv-boot || :; fi
    systemctl disable gpuinv-agent gpuinv-boot || :
fi

%postun agent
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || :
    if [ "$1" -ge 1 ]; then systemctl try-restart gpuinv-agent || :; fi
fi

%files
/usr/bin/gpuinv
%dir /etc/gpuinv
%config(noreplace) /etc/gpuinv/config.yaml
/usr/share/gpuinv
/usr/share/bash-completion/completions/gpuinv
/usr/share/zsh/site-functions/_gpuinv
%doc /usr/share/doc/gpuinv
%doc /usr/share/man/man1/gpuinv.1.gz

%files agent
/usr/bin/gpuinv-agent
/usr/bin/gpuinv-fleet
/usr/lib/systemd/system/*.service
/usr/lib/sysusers.d/gpuinv-agent.conf
/usr/share/bash-completion/completions/gpuinv-agent
/usr/share/zsh/site-functions/_gpuinv-agent
%doc /usr/share/man/man8/gpuinv-agent.8.gz
