.. SPDX-License-Identifier: GPL-2.0

``--threshold`` *NAME*\=\ *VALUE*
  Change when a finding is raised, as in ``slow_server=20ms``. It may be repeated. The
  manual's page "How the verdict is reached" lists the names.
