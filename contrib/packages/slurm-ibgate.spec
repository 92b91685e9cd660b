# Build with "make rpm", which defines package_version, slurm_release and slurm_next.

# The annobin plugin loads only into the distribution's own compiler.
%undefine _annotated_build

Name:           slurm-ibgate
Version:        %{package_version}
Release:        1.slurm%{slurm_release}%{?dist}
Summary:        InfiniBand health gate for Slurm
License:        GPL-2.0-or-later
Source0:        %{name}-%{version}.tar.gz

# GCC 16 may come from gcc-toolset-16 or conda-forge, so configure checks $CC instead.
BuildRequires:  make, pkgconfig
BuildRequires:  slurm-devel >= %{slurm_release}, slurm-devel < %{slurm_next}
BuildRequires:  rdma-core-devel inih-devel jansson-devel libsmartcols-devel glib2-devel libcsv-devel
BuildRequires:  libyaml-devel
BuildRequires:  check-devel
# ibgate loads it with dlopen().
Requires:       libibverbs.so.1()(%{__isa_bits}bit)
Suggests:       clustershell mstflint perftest

%description
Checks every InfiniBand port of a node, keeps jobs off bad nodes, drains them
with a reason that a technician can act on, and resumes them once they stay
healthy. Also reports on the fleet and sweeps the fabric. Installing it changes
no Slurm setting.

%package plugin
Summary:        SPANK plugin of the InfiniBand health gate, for Slurm %{slurm_release}
Requires:       %{name} = %{version}-%{release}
Requires:       slurm >= %{slurm_release}, slurm < %{slurm_next}

%description plugin
Runs ibgate before and after each job. A SPANK plugin loads only into the Slurm
release that it was built for, and submit hosts need it too.

%prep
%setup -q

%build
%configure
%make_build runstatedir=/run

%check
%make_build runstatedir=/run check SYSTEM_TESTS=no

%install
%make_install runstatedir=/run docdir=%{_datadir}/doc/%{name}

%preun
[ "$1" != 0 ] || %{_libexecdir}/ibgate/warn-before-removal helper

# A prolog uses only a watch that runs its own executable.
%posttrans
[ ! -d /run/systemd/system ] || systemctl try-restart ibgate-watch.service || :

%preun plugin
[ "$1" != 0 ] || %{_libexecdir}/ibgate/warn-before-removal plugin

%files
%license COPYING
%doc %{_datadir}/doc/%{name}
%config(noreplace) %{_sysconfdir}/ibgate.conf
%{_sbindir}/ibgate*
%{_libexecdir}/ibgate
%{_datadir}/ibgate
%{_datadir}/bash-completion/completions/ibgate
%{_prefix}/lib/systemd/system/ibgate-*
%{_mandir}/man5/ibgate.conf.5*
%{_mandir}/man8/ibgate.8*
%dir %{_localstatedir}/lib/ibgate

%files plugin
%{_libdir}/slurm/ibgate.so
%{_mandir}/man8/ibgate.so.8*
