- name: Install from the repositories
  ansible.builtin.package: {name: "{{ gpuinv_packages }}"}
  when: not gpuinv_packages_from

- name: Install from the controller's folder
  when: gpuinv_packages_from | length > 0
  vars:
    pattern: "{{ '_*.deb' if gpuinv_is_debian else '-[0-9]*.rpm' }}"
    sources: >-
      {{ query('fileglob', *(gpuinv_packages | map('regex_replace', '^(.+)$', gpuinv_packages_from ~ '/\1' ~ pattern))) }}
    copies: "{{ sources | map('basename') | map('regex_replace', '^', gpuinv_package_cache ~ '/') | list }}"
  block:
    - name: Find one file for each package
      ansible.builtin.assert:
        that: sources | length == gpuinv_packages | length
        fail_msg: "{{ gpuinv_packages_from }} must hold one file for each of {{ gpuinv_packages }}, not {{ sources }}"
        quiet: true

    - name: Copy them
      ansible.builtin.copy: {src: "{{ item }}", dest: "{{ gpuinv_package_cache }}/", mode: "0644"}
      loop: "{{ sources }}"

    # The apt module looks at each file alone, and so refuses packages that need each other's version.
    - name: Install them with apt
      ansible.builtin.command:
        argv: "{{ ['apt-get', 'install', '--yes', '-o', 'Dpkg::Options::=--force-confold'] + copies }}"
      environment: {DEBIAN_FRONTEND: noninteractive, LC_ALL: C}
      register: gpuinv_apt
      changed_when: "'Setting up' in gpuinv_apt.stdout"
      when: gpuinv_is_debian

    - name: Install them with dnf
      ansible.builtin.dnf: {name: "{{ copies }}", disable_gpg_check: true} # They are not signed.
      when: not gpuinv_is_debian
