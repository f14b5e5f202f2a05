site_profiles = files(
  'fir.ini',
  'generic.ini',
  'killarney.ini',
  'mila.ini',
  'narval.ini',
  'nersc.ini',
  'nibi.ini',
  'origami.ini',
  'rorqual.ini',
  'scholar.ini',
  'sherlock.ini',
  'snorlax.ini',
  'tacc.ini',
  'tamia.ini',
  'trillium.ini',
  'vulcan.ini',
)

site_sources = [
  custom_target('site_texts',
    input: site_profiles,
    output: 'site_texts.c',
    command: [find_program('embed.sh'), '@INPUT@'],
    capture: true),
]
